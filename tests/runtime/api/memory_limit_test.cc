#include <fmt/core.h>
#include <sys/resource.h>

#include <random>

#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

class MemoryLimitTest : public ::testing::Test {
 protected:
  void AddTick(const std::vector<tw_tick_frame>& frames) {
    const tw_tick tick = {.size = sizeof(tick),
                          .frames = frames.data(),
                          .frame_count = frames.size(),
                          .weight_ns = 1};
    EXPECT_EQ(tw_tick_add(letters_.vm.get(), &tick), TW_OK);
    if (++ticks_ % 100 == 0) tw_drain();
  }

  void AddRandomStacks(int count) {
    std::vector<tw_tick_frame> frames(40);
    for (int i = 0; i < count; ++i) {
      for (tw_tick_frame& frame : frames) frame.value = 'b' + random_() % 25;
      AddTick(frames);
    }
  }

  static tw::Profile StartWithin(uint32_t megabytes) {
    return tw::StartProfile({.flags = TW_PROFILE_NO_THREAD,
                             .engine = TW_ENGINE_MANUAL,
                             .memory_limit_mb = megabytes});
  }

  const LetterVm letters_;
  std::mt19937_64 random_{1};
  int ticks_ = 0;
};

TEST_F(MemoryLimitTest, TheTimelineGoesFirstAndNoStackIsLost) {
  const tw::Profile profile = StartWithin(1);
  tw_marker_add("early", nullptr, 0);
  for (uint64_t i = 0; i < 15'000; ++i) AddTick({{'a' + i % 2}});
  tw_marker_add("late", nullptr, 0);
  const Findings found = Finish(profile);
  EXPECT_EQ(found.weight(), ticks_);
  EXPECT_EQ(found.Total("a"), 0.5);
  EXPECT_EQ(found.profile().threads[0].samples.size(), 2U);
  EXPECT_EQ(found.Count("markers_dropped"), 2U);
  EXPECT_TRUE(found.Warns("timeline"));
}

TEST_F(MemoryLimitTest, NewStacksAreFoldedAndTotalsStayTrue) {
  const tw::Profile first = StartWithin(1);
  const tw::Profile second = StartWithin(0);
  AddTick({{'a'}});
  AddRandomStacks(1000);
  AddTick({{'a'}});
  size_t rows = 0;
  for (const Findings& found : {Finish(first), Finish(second)}) {
    EXPECT_EQ(found.weight(), ticks_);
    EXPECT_DOUBLE_EQ(found.Total("a") * ticks_, 2);
    EXPECT_GT(found.Count("over_limit"), 500U);
    EXPECT_DOUBLE_EQ(found.Self("[over limit]") * ticks_,
                     found.Count("over_limit"));
    EXPECT_TRUE(found.Warns("[over limit]"));
    rows += found.profile().stacks.size();
  }
  EXPECT_LT(rows, 20'000U);
}

TEST_F(MemoryLimitTest, NewNamesAndLabelsAreFoldedToo) {
  const tw::Profile profile = StartWithin(1);
  for (int i = 0; i < 5000; ++i) {
    const std::string name = fmt::format("{:0200}", i);
    const tw_function function = {.size = sizeof(function),
                                  .name = name.c_str()};
    if (i % 2 == 0) tw_function_define(letters_.vm.get(), 1, &function);
    tw_stack_set_label(letters_.stack.get(), "unused", name.c_str());
    tw_thread_set_label("request", i % 2 == 0 ? nullptr : name.c_str());
    AddTick({{i % 2 == 0 ? uint64_t{1} : 'a'}});
  }
  tw_thread_set_label(nullptr, nullptr);
  const Findings found = Finish(profile);
  EXPECT_EQ(found.weight(), ticks_);
  EXPECT_LT(found.profile().strings.size(), 2000U);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_F(MemoryLimitTest, TheProcessGrowsByNoMoreThanTheLimit) {
  const auto peak_kb = [] {
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  // A forked child's peak starts at its present size.
  EXPECT_EQ(InChild([&] {
              const tw::Profile profile = StartWithin(8);
              AddRandomStacks(100);
              const long before_kb = peak_kb();
              AddRandomStacks(30'000);  // 1.1 million nodes.
              return peak_kb() - before_kb < 8 << 10;
            }),
            0);
}
#endif

}  // namespace
}  // namespace tickwell::testing
