#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "profiler/record/os/linux_system.h"
#include "tests/profiler/record/scripted_stream.h"
#include "tests/support/findings.h"

namespace tickwell {
namespace {

constexpr VmId kScriptVm{1};

class ReplayTest : public ::testing::Test {
 protected:
  void Begin(SessionOptions options = {}) {
    session_ = replayer_.MakeSession(std::move(options));
    replayer_.AddSession(session_.get());
    stream_.Post({kScriptVm, CodeEvent(AddVm{})});
  }

  // Frames are leaf first.
  void Sample(const std::vector<RawFrame>& raw,
              TickHeader header = {.weight_ns = 1}) {
    std::vector<TickFrame> frames;
    frames.reserve(raw.size());
    for (const RawFrame& frame : raw) frames.push_back({frame});
    header.thread = {1, 1};
    ASSERT_TRUE(PushTick(stream_.ring, {header, frames}));
  }

  void Drain() {
    stream_.reader.BeginRound();
    replayer_.Replay(stream_.reader);
    replayer_.Settle(stream_.header.counts);
  }

  testing::Findings Found() {
    Drain();
    session_->Update(0, 0);
    return testing::Findings(session_->Snapshot());
  }

  static RawFrame Id(uint64_t id) {
    return {id, 0, kScriptVm, FrameKind::kScript};
  }

  ScriptedStream stream_{1 << 20};
  Replayer replayer_;
  std::unique_ptr<Session> session_;
};

TEST_F(ReplayTest, EachTickGetsTheCodeOfItsMomentWhileCodeComesAndGoes) {
  Begin();
  // Ranges share pages and cross them, and far ones share the registry's
  // buckets.
  constexpr uintptr_t kStep = 1500;
  const auto place = [](uint64_t n) {
    return 0x10000 + n % 8 * kStep + (n / 8 % 4 << 32);
  };
  std::map<uintptr_t, std::pair<uintptr_t, std::string>> model;
  const auto put = [&](uintptr_t start, uintptr_t length, std::string name) {
    std::erase_if(model, [&](const auto& row) {
      return row.first < start + length && start < row.first + row.second.first;
    });
    model[start] = {length, std::move(name)};
  };
  std::map<std::vector<std::string>, double> expected;
  std::mt19937_64 random(1);
  for (int step = 0; step < 6000; ++step) {
    const uintptr_t at = place(random());
    if (const uint64_t action = random() % 12; action == 0) {
      put(at, 1 + random() % (3 * kStep), fmt::format("f{}", random() % 20));
      stream_.Post(
          {kScriptVm, CodeEvent(AddCode{
                          at, model[at].first, {.name = model[at].second}})});
    } else if (action < 3 && model.contains(at)) {
      const auto code = model.extract(at);
      const uintptr_t to = place(random());
      if (action == 1) put(to, code.mapped().first, code.mapped().second);
      stream_.Post({kScriptVm, action == 1 ? CodeEvent(MoveCode{at, to})
                                           : RemoveCode{at}});
    }
    std::vector<RawFrame> frames(1 + random() % 3);
    std::vector<std::string> names;
    for (RawFrame& frame : frames) {
      frame = {place(random()) + random() % 2 * (kStep - 1)};
      std::string name = fmt::format("{:#x}", frame.value);
      for (const auto& [start, code] : model) {
        if (frame.value - start < code.first) name = code.second;
      }
      names.insert(names.begin(), name);
    }
    Sample(frames);
    ++expected[names];
    if (step % 100 == 0) Drain();
  }
  std::map<std::vector<std::string>, double> got;
  const testing::Findings found = Found();
  for (const auto& row : found.rows()) got[row.names] += row.weight;
  EXPECT_EQ(got, expected);
}

TEST_F(ReplayTest, AModuleComesFromTheStreamAlone) {
  Begin();
  PushFixed(
      stream_.ring, RecordKind::kModule,
      ModuleRecord{.index = 3, .bias = 0x5000, .start = 0x5000, .end = 0x6000},
      "/gone/lib.so");
  Sample({{uint64_t{4} << unwind::kAddressBits | 0x5010}});
  EXPECT_EQ(Found().Self("lib.so+0x10"), 1);
}

TEST_F(ReplayTest, ABlockedThreadsStackIsSentOnce) {
  Begin({.modes = {.wall = true}});
  stream_.Post({kScriptVm, CodeEvent(DefineFunction{1, {.name = "sleep"}})});
  Sample(
      {Id(1)},
      {.weight_ns = 1, .source = TickSource::kBlocked, .wait = Wait::kSleep});
  Sample({}, {.weight_ns = 2,
              .source = TickSource::kStillBlocked,
              .wait = Wait::kSleep});
  Sample({}, {.weight_ns = 1,
              .source = TickSource::kWaitingForCpu,
              .wait = Wait::kForCpu});
  const testing::Findings found = Found();
  EXPECT_EQ(found.Under({"sleep", "[sleep]"}), 0.75);
  EXPECT_EQ(found.Under({"sleep", "[waiting for CPU]"}), 0.25);
}

TEST_F(ReplayTest, LiveBytesAreThoseOfThePagesThatAreStillMapped) {
  Begin({.modes = {.alloc = true}});
  std::array<bool, 64> is_mapped = {};
  std::mt19937_64 random(2);
  for (int step = 0; step < 500; ++step) {
    const uint64_t first = random() % 48;
    const uint64_t pages = 1 + random() % 16;
    const bool maps = random() % 2 == 0;
    std::fill_n(&is_mapped[first], pages, maps);
    if (maps) {
      Sample({{0x100 + first}}, {.block = {first << 12 | SampledBlock::kMapBit,
                                           pages << 12, pages << 12},
                                 .source = TickSource::kAllocation});
    } else {
      PushFixed(stream_.ring, RecordKind::kRemap,
                RemapRecord{first << 12, pages << 12});
    }
    Drain();
    ASSERT_EQ(testing::Findings(session_->Snapshot(), 1).weight(),
              std::ranges::count(is_mapped, true) << 12)
        << step;
  }
}

// The model: at each moment, every task that is suspended and awaits no other
// is counted once, under the tasks that await it.
TEST_F(ReplayTest, TasksArePaidAsTheyWaitWhateverAwaitsWhat) {
  Begin({.modes = {.wall = true, .tasks = true}});
  constexpr uint64_t kTasks = 6;
  for (uint64_t id = 0; id < kTasks; ++id)
    stream_.Post({kScriptVm,
                  CodeEvent(DefineFunction{id, {.name = std::to_string(id)}})});
  std::map<uint64_t, std::optional<uint64_t>> awaiters;  // Of suspended tasks.
  const auto stack_of = [&](uint64_t id) {
    std::vector<std::string> names = {"[await]"};
    for (std::optional<uint64_t> at = id; at; at = awaiters[*at])
      names.insert(names.begin(), std::to_string(*at));
    return names;
  };
  std::map<std::vector<std::string>, double> expected;
  std::mt19937_64 random(3);
  int64_t now_ns = NowNs() + kSecondNs;
  for (int step = 0; step < 2000; ++step, now_ns += kMillisecondNs) {
    const uint64_t id = random() % kTasks;
    const uint64_t other = random() % kTasks;
    const auto change = [&](TaskRecord::Change what) {
      PushFixed(stream_.ring, RecordKind::kTask,
                TaskRecord{what, id, other, {1, 1}, now_ns});
    };
    if (awaiters.contains(id) && awaiters.contains(other) &&
        random() % 3 != 0) {
      change(TaskRecord::Change::kAwait);
      if (!awaiters[other] &&
          std::ranges::count(stack_of(id), std::to_string(other)) == 0)
        awaiters[other] = id;
    } else {
      for (auto& [each, awaiter] : awaiters) {
        if (awaiter == id) awaiter.reset();
      }
      change(TaskRecord::Change::kResume);
      if (random() % 4 == 0) {
        change(TaskRecord::Change::kEnd);
        awaiters.erase(id);
      } else {
        Sample({Id(id)}, {.time_ns = now_ns,
                          .subject = id,
                          .source = TickSource::kTaskSuspension});
        awaiters.try_emplace(id);
      }
    }
    for (const auto& row : awaiters) {
      if (std::ranges::none_of(awaiters, [&](const auto& below) {
            return below.second == row.first;
          }))
        expected[stack_of(row.first)] += kMillisecondNs;
    }
  }
  Drain();
  replayer_.PayTasksUntil(now_ns);
  std::map<std::vector<std::string>, double> paid;
  const testing::Findings found(session_->Snapshot(), 1);
  for (const testing::Findings::Row& row : found.rows())
    paid[row.names] += row.weight;
  EXPECT_EQ(paid, expected);
}

TEST_F(ReplayTest, AfterLostEventsNoNameIsStaleAndARepeatRestoresAll) {
  Begin();
  Replayer host;
  for (const Event& event : std::vector<Event>{
           {kScriptVm, CodeEvent(AddVm{})},
           {kScriptVm,
            CodeEvent(DefineFunction{1, {.name = "new", .object = 0x40}})},
           {kScriptVm,
            CodeEvent(AddCode{0x1000, 8, {.name = "ignored", .object = 0x40}})},
           {{}, DefineVmState{5, "parsing"}},
           {{}, SetLabel{{LabelOwner::kThread, 1}, "key", "value"}},
           {{}, NameThread{1, "named"}}}) {
    host.Apply(event);
  }
  stream_.Post({kScriptVm, CodeEvent(DefineFunction{1, {.name = "old"}})});
  PushFixed(stream_.ring, RecordKind::kEventsLost, uint64_t{});
  Sample({Id(1)});
  host.Repeat([&](const Event& event) { stream_.Post(event); });
  stream_.Post({kScriptVm, CodeEvent(DefineFunction{
                               2, {.name = "same object", .object = 0x40}})});
  for (const RawFrame& frame : {Id(1), Id(2), RawFrame{0x1004}}) {
    Sample({frame}, {.weight_ns = 1, .vm_state = 5});
  }
  const testing::Findings found = Found();
  EXPECT_EQ(found.Self("[unknown]"), 0.25);
  EXPECT_EQ(found.Self("new"), 0.75);
  EXPECT_EQ(found.InState("parsing"), 0.75);
  EXPECT_EQ(found.Labelled("key=value"), 0.75);
  EXPECT_EQ(found.InThread("named"), 1);
}

TEST_F(ReplayTest, ARecordThatMakesNoSenseIsCountedAndTheRestIsKept) {
  Begin();
  Sample({{1, 0, VmId::kNone, FrameKind::kPinnedCode}});
  Sample({{99, 0, VmId::kNone, FrameKind::kRemark}});
  Sample({}, {.weight_ns = -1});
  PushFixed(stream_.ring, RecordKind{77}, 0);
  PushFixed(stream_.ring, RecordKind::kTick, TickHeader{.frame_count = 1000});
  Sample({{0x1000}});
  const testing::Findings found = Found();
  EXPECT_EQ(found.Count("damaged_records"), 5U);
  EXPECT_EQ(found.weight(), 1);
}

TEST_F(ReplayTest, TheMemoryLimitCoversThreadsAndTheTextOfMarkers) {
  constexpr size_t kLimit = 1 << 20;
  replayer_.LimitMemory(kLimit);
  Begin({.memory_limit_bytes = kLimit});
  for (int i = 0; i < 1000; ++i) {
    stream_.Post({{}, AddMarker{{1, 1}, "query", fmt::format("{:4000}", i)}});
    Drain();
  }
  Sample({{0x1000}});
  EXPECT_EQ(Found().Self("0x1000"), 1);
  EXPECT_LT(session_->Snapshot().strings.text_bytes(), 10'000U);

  for (uint64_t tid = 2; tid < 20'000; ++tid) {
    PushTick(stream_.ring, {{.weight_ns = 1,
                             .thread = {tid | ThreadKey::kStrangerBit, tid}}});
    if (tid % 1000 == 0) Drain();
  }
  EXPECT_EQ(Found().weight(), 19'999);
  EXPECT_LT(session_->EstimateBytes(), 2 * kLimit);
}

}  // namespace
}  // namespace tickwell
