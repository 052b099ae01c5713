#include "profiler/formats/load.h"
#include "profiler/model/waits.h"
#include "tests/profiler/cli/commands_fixture.h"

namespace tickwell::testing {
namespace {

using Frames = std::vector<FrameId>;

// Builds a recording of one second, with stacks as real ones are.
class WaitingTest : public CommandsTest {
 protected:
  WaitingTest() {
    profile_.weight_types = {{"wall", "nanoseconds"}};
    profile_.recording = {.mode = "wall", .duration_ns = 1'000'000'000};
  }

  FrameId Native(const char* name, const char* library, const char* file = "",
                 uint32_t line = 0) {
    Function function =
        profile_.functions[profile_.InternNativeFunction(name, library)];
    function.file = profile_.strings.Intern(file);
    return profile_.frames.Intern({profile_.functions.Intern(function), line});
  }

  FrameId Own(const char* name, uint32_t line) {
    return Native(name, "app", "app.cc", line);
  }

  FrameId Script(const char* name, const char* file, uint32_t line) {
    return profile_.frames.Intern(
        {profile_.InternScriptFunction(name, file, 1), line});
  }

  Frames Waits(Frames frames, Category cause) {
    if (cause != Category::kAwait)
      frames.push_back(Native("futex_wait", "libc.so.6", "futex.h", 146));
    const FunctionId label = profile_.functions.Intern(
        {.name = profile_.strings.Intern(WaitKindOf(cause)->frame),
         .kind = FunctionKind::kBuiltin});
    frames.push_back(profile_.frames.Intern({label, 0, cause}));
    return frames;
  }

  Frames Locks() {
    return Waits({Own("worker()", 20), Own("Bank::Update(int)", 8),
                  Native("std::mutex::lock()", "app"),
                  Native("lock<int>", "app", "/usr/include/c++/12/mutex", 9)},
                 Category::kLock);
  }

  Frames Sleeps() {
    return Waits({Own("worker()", 20), Own("Bank::Update(int)", 9)},
                 Category::kSleep);
  }

  void StartThread(const char* name) {
    profile_.threads.push_back({name, 100 + profile_.threads.size()});
    now_ms_ = 0;
  }

  void Spend(uint32_t ms, const Frames& frames, size_t column = 0) {
    std::vector<double> weights(profile_.weight_types.size());
    weights[column] = ms * 1e6;
    profile_.threads.back().samples.Append(
        {profile_.stacks.Intern(frames), now_ms_ * 1'000'000, ms}, weights);
    now_ms_ += ms;
  }

  // Eight idle threads, one that joins, and four that queue on a mutex.
  void SaveBank() {
    StartThread("main");
    Spend(2, {Own("main", 30)});
    Spend(998, Waits({Own("main", 31),
                      Native("std::thread::join()", "libstdc++.so.6")},
                     Category::kChild));
    for (int i = 0; i < 8; ++i) {
      StartThread("pool");
      Spend(5, Waits({Own("idle()", 3)}, Category::kRunnable));
      Spend(994, Waits({Own("idle()", 4)}, Category::kCondition));
      Spend(1, {Own("idle()", 5)});
    }
    for (int i = 0; i < 4; ++i) {
      StartThread("worker");
      for (int round = 0; round < 5; ++round) {
        Spend(150, Locks());
        Spend(50, Sleeps());
      }
    }
    Save("app.tw", profile_);
  }

  Profile profile_;
  int64_t now_ms_ = 0;
};

TEST_F(WaitingTest, TheContendedLockComesFirstAndTheIdlePoolApart) {
  SaveBank();
  const std::string text = Output({"report", "app.tw"});
  EXPECT_HAS(
      text,
      "samples\n\nTime by state\n"
      "  61.2%     7.95 s  condition  (7.95 s in threads that never ran)\n"
      "  23.1%     3.00 s  lock\n");
  EXPECT_HAS(
      text,
      "\nWaits\n"
      "  23.1%     3.00 s  lock   Bank::Update at app.cc:8  (4 threads)\n"
      "   7.7%     1.00 s  sleep  Bank::Update at app.cc:9  (4 threads)\n"
      "\nThreads that never ran: 9\n"
      "  61.2%     7.95 s  condition        idle at app.cc:4  (8 threads)\n"
      "   7.7%   998.0 ms  child or thread  main at app.cc:31\n");
  EXPECT_LACKS(text, "pool  [tid");

  ReadJson({});
  for (const auto& [pointer, value] :
       {std::pair("/thread_states/0/state", "condition"),
        {"/thread_states/0/idle_weight", "7952000000"},
        {"/waits/0/state", "lock"},
        {"/waits/0/function/name", "Bank::Update(int)"},
        {"/waits/0/line", "8"},
        {"/waits/0/weight", "3000000000"},
        {"/idle_waits/0/thread_count", "8"},
        {"/threads/0/is_idle", "true"},
        {"/threads/12/is_idle", "false"}}) {
    EXPECT_EQ(At(pointer), value) << pointer;
  }
}

TEST_F(WaitingTest, ThreadStatesChooseSamplesInEveryCommand) {
  SaveBank();
  for (const auto& [state, ms] : {std::pair("running", "10"),
                                  {"Runnable", "40"},
                                  {"BLOCKED", "12950"},
                                  {"lock", "3000"},
                                  {"child", "998"},
                                  {"I/O", "0"},
                                  {"gil", "0"}}) {
    ReadJson({"--thread-state", state});
    EXPECT_EQ(At("/samples"), ms) << state;
  }
  Output({"convert", "app.tw", "-o", "some.tw", "--thread-state", "lock",
          "--thread-state", "sleep"});
  EXPECT_HAS(Output({"report", "some.tw"}),
             "Filters:  --thread-state lock --thread-state sleep\n");
  EXPECT_HAS(Output({"diff", "app.tw", "some.tw", "--thread-state", "sleep"}),
             "Before:   1.00 s");
}

TEST_F(WaitingTest, AViewChangesNeitherStatesNorWhoIsIdle) {
  SaveBank();
  ReadJson({"--collapse-function-subtree", "worker"});
  EXPECT_EQ(At("/waits/0/state"), "lock");
  EXPECT_EQ(At("/waits/0/function/name"), "worker()");
  ReadJson({"--range", "0.16,0.19"});
  EXPECT_EQ(At("/waits/0/state"), "sleep");
  // With nothing else to show, the pool's wait is the answer.
  ReadJson({"--thread", "pool"});
  EXPECT_EQ(At("/waits/0/state"), "condition");
}

TEST_F(WaitingTest, AStarvedThreadAndABusyReaderAreNotIdle) {
  StartThread("starved");
  Spend(1000, Locks());
  StartThread("reader");
  for (int round = 0; round < 10; ++round) {
    Spend(99, Waits({Own("read_all", 2)}, Category::kIo));
    Spend(1, {Own("read_all", 3)});
  }
  StartThread("brief");
  Spend(200, Waits({Own("fetch", 2)}, Category::kIo));
  StartThread("python");
  Spend(1000, Waits({Script("take", "app.py", 7),
                     Script("Queue.get", "/usr/lib/python3.11/queue.py", 171)},
                    Category::kLock));
  Save("app.tw", profile_);
  const std::string text = Output({"report", "app.tw"});
  EXPECT_HAS(text,
             "never ran: 1\n  31.2%     1.00 s  lock  take at app.py:7\n");
  EXPECT_HAS(text, "\nWaits\n  31.2%     1.00 s  lock  Bank::Update");
}

TEST_F(WaitingTest, APollerIsIdleEvenOnABusyMachine) {
  StartThread("main");
  Spend(1000, {Own("main", 1)});
  StartThread("poller");
  for (int round = 0; round < 10; ++round) {
    Spend(89, Waits({Own("poll_flag", 2)}, Category::kSleep));
    Spend(10, Waits({Own("poll_flag", 2)}, Category::kRunnable));
    Spend(1, {Own("poll_flag", 3)});
  }
  Save("app.tw", profile_);
  ReadJson({});
  EXPECT_EQ(At("/idle_waits/0/function/name"), "poll_flag");
}

TEST_F(WaitingTest, ARangeTakesItsPartOfAWait) {
  StartThread("main");
  Spend(100, {Own("main", 1)});
  Spend(900, Sleeps());
  Save("app.tw", profile_);
  for (const auto& [range, ns] : {std::pair("0.62,0.68", "60000000"),
                                  {"0.05,0.2", "100000000"},
                                  {"0.9,", "100000000"},
                                  {",0.1", "100000000"},
                                  {"1,2", "0"}}) {
    ReadJson({"--range", range});
    EXPECT_EQ(At("/total"), ns) << range;
  }
  Output({"convert", "app.tw", "-o", "cut.tw", "--range", "0.5,0.7"});
  ReadJson({"--range", "0.6,"}, "cut.tw");
  EXPECT_EQ(At("/total"), "100000000");
}

TEST_F(WaitingTest, ALockReportNamesWaitersAndHolders) {
  profile_.weight_types = {{"cpu", "nanoseconds"},
                           {"lock", "nanoseconds"},
                           {"lock_holder", "nanoseconds"}};
  StartThread("computes");
  Spend(40, {Own("compute", 2)});
  StartThread("waits");
  Spend(900, Locks(), 1);
  StartThread("holds");
  Spend(900, {Own("Audit()", 50), Native("pthread_mutex_unlock", "libc.so.6")},
        2);
  profile_.threads.back().samples.times_ns.clear();
  Save("app.tw", profile_);

  const std::string cpu = Output(
      {"report", "app.tw", "--tree", "--range", "0,1", "--min-percent", "0"});
  EXPECT_HAS(cpu, "40.0 ms (cpu) in 40 samples\n");
  EXPECT_HAS(cpu,
             "Also has: lock (900.0 ms), lock_holder (900.0 ms); choose one "
             "with --sample-type\n");
  for (const char* other : {"waits  [tid", "Bank", "Audit", "Time by state"})
    EXPECT_LACKS(cpu, other);

  EXPECT_HAS(Output({"report", "app.tw", "--sample-type", "lock"}),
             "\nWaiters\n 100.0%   900.0 ms  lock  Bank::Update at app.cc:8\n"
             "\nHolders, by the time that others waited for them\n"
             " 100.0%   900.0 ms  Audit at app.cc:50\n");
  ReadJson({"--sample-type", "lock_holder"});
  EXPECT_EQ(At("/lock_holders/0/function/name"), "Audit()");
  EXPECT_EQ(At("/sample_types/1/unfiltered_total"), "900000000");
}

TEST_F(WaitingTest, AnAwaitIsAWaitOfItsTask) {
  profile_.weight_types = {{"tasks", "nanoseconds"}};
  StartThread("main");
  const FrameId handler = Script("handler", "app.py", 12);
  Spend(20, {handler, Script("compute", "app.py", 3)});
  Spend(40,
        Waits({handler, Script("query", "app.py", 8),
               Script("sleep", "/opt/lib/python3.13/asyncio/tasks.py", 718)},
              Category::kAwait));
  Save("app.tw", profile_);
  EXPECT_HAS(Output({"report", "app.tw"}),
             "  33.3%    20.0 ms  running\n"
             "\nWaits\n  66.7%    40.0 ms  await  query at app.py:8\n");
}

TEST_F(WaitingTest, AProfileThatMarksNoWaitsClaimsNoStates) {
  EXPECT_LACKS(Output({"report", "app.tw"}), "Time by state");
  EXPECT_HAS(Output({"report", "app.tw", "--thread-state", "blocked"}),
             "The profile marks no waits");
}

TEST_F(WaitingTest, ALabelKeepsOnlyItsOwnMarkers) {
  StartThread("main");
  Thread& thread = profile_.threads.back();
  const auto text = [&](const char* word) {
    return profile_.strings.Intern(word);
  };
  int64_t now_ns = 0;
  for (const char* tenant : {"acme", "acme", "bolt", "bolt", "acme"}) {
    thread.samples.Append(
        {.time_ns = now_ns += 100,
         .labels = profile_.InternLabels({{text("tenant"), text(tenant)}})},
        1e6);
  }
  thread.markers = {{text("own"), {}, 90, 210},
                    {text("between"), {}, 150},
                    {text("other"), {}, 290, 410},
                    {text("both"), {}, 190, 310},
                    {text("unsure"), {}, 450, 460}};
  Save("app.tw", profile_);
  Output({"convert", "app.tw", "-o", "acme.tw", "--label", "tenant=acme"});
  const Profile kept = LoadProfile(scratch_.Path("acme.tw")).value();
  Words names;
  for (const Marker& marker : kept.threads.at(0).markers)
    names.emplace_back(kept.strings[marker.name]);
  EXPECT_EQ(names, (Words{"own", "between"}));
  EXPECT_EQ(kept.recording.counters.at(0).name, "filter.label:tenant=acme");
}

}  // namespace
}  // namespace tickwell::testing
