#include "profiler/record/tree/session.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

namespace tickwell {
namespace {

using WeightsByStack = std::map<std::string, double>;

WeightsByStack WeightsOf(const Profile& profile) {
  WeightsByStack weights;
  for (const Thread& thread : profile.threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      std::string path;
      for (StackId stack = thread.samples.stacks[row]; stack != StackId::kEmpty;
           stack = profile.stacks.parent(stack)) {
        const Frame& frame = profile.frames[profile.stacks.frame(stack)];
        path += profile.strings[profile.functions[frame.function].name];
        path += fmt::format(":{};", frame.line);
      }
      weights[path + thread.name] += thread.samples.weights[0][row];
    }
  }
  return weights;
}

TEST(SessionTest, AgreesWithAListOfStacksWhileIdsAreReused) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    std::mt19937_64 random(seed);
    CodeRegistry registry;
    const VmId vm{1};
    registry.Apply(vm, AddVm{});
    const VmStateNames states;
    Session session({.timeline = seed % 2 == 0}, registry, states);
    std::vector<std::string> names(3, "[unknown]");
    WeightsByStack model;
    for (int step = 0; step < 2000; ++step) {
      if (random() % 50 == 0) {
        const uint64_t id = random() % names.size();
        names[id] = fmt::format("f{}", random() % 5);
        registry.Apply(vm, DefineFunction{id, {.name = names[id]}});
      }
      std::vector<RawFrame> frames(random() % 5);
      std::string path;
      for (RawFrame& frame : frames) {
        frame = {random() % names.size(), uint32_t(random() % 2), vm,
                 FrameKind::kScript};
        const std::string& name = names[frame.value];
        path += fmt::format("{}:{};", name, name[0] == '[' ? 0 : frame.line);
      }
      const uint64_t serial = random() % 2;
      const ThreadIdentity thread = {serial, serial, std::to_string(serial)};
      const int64_t weight = 1 + random() % 100;
      session.AddTick(thread, {{.time_ns = step, .weight_ns = weight}, frames});
      model[path + thread.name] += weight;
    }
    EXPECT_EQ(WeightsOf(session.Snapshot()), model);
    EXPECT_EQ(WeightsOf(std::move(session).Finish()), model);
  }
}

TEST(SessionTest, ThinsTheTicksOfAFasterClockAndKeepsTheirWeight) {
  CodeRegistry registry;
  const VmStateNames states;
  Session session({.recording = {.period_ns = 10}}, registry, states);
  for (int tick = 0; tick < 1000; ++tick)
    session.AddTick({}, {{.weight_ns = 3}});
  const Profile profile = std::move(session).Finish();
  EXPECT_EQ(profile.threads[0].samples.size(), 300U);
  EXPECT_EQ(WeightsOf(profile)[""], 3000);
}

TEST(SessionTest, WarnsOfCpuTimeThatNoSampleSaw) {
  CodeRegistry registry;
  const VmStateNames states;
  Session session({}, registry, states);
  session.AddTick({}, {{.weight_ns = 600'000'000}});
  session.Update(0, 1'000'000'000);
  const Recording recording = session.Snapshot().recording;
  EXPECT_EQ(recording.counters.back().name, "unsampled_cpu_ns");
  EXPECT_EQ(recording.counters.back().value, 400'000'000U);
  ASSERT_EQ(recording.warnings.size(), 1U);
  EXPECT_TRUE(recording.warnings[0].starts_with("no sample saw 40%"));
}

}  // namespace
}  // namespace tickwell
