// Real signals. The margins are wide; bench/accuracy has the exact figures.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

using ClocksTest = EngineTest;
TW_ON_BOTH_ENGINES(ClocksTest);

TEST_P(ClocksTest, WeighsUserAndSystemTimeAlike) {
  const LetterVm letters;
  const int zero = open("/dev/zero", O_RDONLY);
  std::vector<char> buffer(1 << 20);
  const tw::Profile profile = Start();
  letters.BurnIn('u', 200);
  for (const double end = ThreadCpuMs() + 200; ThreadCpuMs() < end;) {
    const tw::ScopedFrame frame(letters.stack.get(), 's');
    ASSERT_GT(read(zero, buffer.data(), buffer.size()), 0);
  }
  close(zero);
  const Findings found = Finish(profile);
  EXPECT_NEAR(found.Total("u"), 0.5, 0.15);
  EXPECT_NEAR(found.Total("s"), 0.5, 0.15);
  EXPECT_NEAR(found.weight() / 400e6, 1, 0.3);
}

TEST_P(ClocksTest, FindsThreadsThatNeverRegister) {
  std::atomic<bool> started = false;
  const auto work = [&](const char* name) {
    pthread_setname_np(pthread_self(), name);
    while (!started) usleep(1000);
    Burn(200);
  };
  std::thread before(work, "before");
  const tw::Profile profile = Start();
  std::thread after(work, "after");
  usleep(250'000);
  started = true;
  before.join();
  after.join();
  const Findings found = Finish(profile);
  EXPECT_NEAR(found.InThread("before"), 0.5, 0.2) << found.Dump();
  EXPECT_NEAR(found.InThread("after"), 0.5, 0.2);
}

TEST_P(ClocksTest, ProfilesOverlapAndStopOnTheirOwn) {
  const LetterVm letters;
  const tw::Profile slow = Start({.name = "slow", .frequency_hz = 100});
  letters.BurnIn('a', 100);
  const tw::Profile fast = Start({.name = "fast"});
  letters.BurnIn('b', 100);
  tw_profile* copy = nullptr;
  ASSERT_EQ(tw_profile_snapshot(slow.get(), &copy), TW_OK);
  const tw::Profile snapshot(copy);
  letters.BurnIn('c', 100);
  const Findings first = Finish(slow);
  letters.BurnIn('d', 100);
  const Findings second = Finish(fast);

  EXPECT_NEAR(Saved(snapshot).Total("b"), 0.5, 0.25);
  EXPECT_EQ(Saved(snapshot).Total("c"), 0);
  EXPECT_NEAR(first.Total("a"), 0.33, 0.2);
  EXPECT_EQ(first.Total("d"), 0);
  EXPECT_NEAR(first.profile().threads[0].samples.size(), 30, 12);
  EXPECT_EQ(second.Total("a"), 0);
  EXPECT_NEAR(second.Total("d"), 0.33, 0.2);
}

TEST_P(ClocksTest, StopsByItselfAndCompletesItsFile) {
  const Scratch scratch;
  const std::string path = scratch.Path("live.tw");
  const tw::Profile profile = Start({.path = path.c_str(), .duration_ms = 200});
  const tw_counter* counters = nullptr;
  while (tw_profile_counters(profile.get(), &counters) == TW_CONFLICT) Burn(5);
  EXPECT_STREQ(counters->name, "ticks");
  const Findings file = Findings::OfFile(path);
  EXPECT_GT(file.weight(), 0);
  EXPECT_EQ(file.weight(), Saved(profile).weight());
  EXPECT_FALSE(file.Warns("unfinished"));
  EXPECT_GE(file.profile().recording.duration_ns, 200'000'000);
}

TEST_P(ClocksTest, WallModeWeighsBlockedThreadsAndWakesNone) {
  const LetterVm letters;
  const tw::Profile profile = Start({.mode = TW_MODE_WALL});
  timespec before;
  timespec after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  for (int turn = 0; turn < 4; ++turn) {
    letters.BurnIn('r', 25);
    const tw::ScopedFrame frame(letters.stack.get(), 's');
    ASSERT_EQ(poll(nullptr, 0, 100), 0);
  }
  clock_gettime(CLOCK_MONOTONIC, &after);
  const Findings found = Finish(profile);
  const double elapsed_ns =
      (after.tv_sec - before.tv_sec) * 1e9 + (after.tv_nsec - before.tv_nsec);
  EXPECT_NEAR(found.Total("s") * found.weight() / 400e6, 1, 0.3)
      << found.Dump();
  EXPECT_NEAR(found.weight() / elapsed_ns, 1, 0.25);
}

TEST_P(ClocksTest, AWalkerSlowerThanThePeriodLowersTheRate) {
  int unused = 0;
  const auto walk = [](void*, void*, tw_walk*) {
    Burn(6);
    return TW_WALK_DONE;
  };
  const LetterVm letters({.walk = walk}, {.context = &unused});
  const tw::Profile profile = Start();
  Burn(300);
  const Findings found = Finish(profile);
  EXPECT_LT(found.Count("samples"), 12U);
  EXPECT_EQ(found.Count("samples") + found.Count("throttled"),
            found.Count("ticks"));
  EXPECT_TRUE(found.Warns("overhead limit lowered the rate"));
}

TEST_P(ClocksTest, WorkInStepWithTheKernelsTickIsSeenOrWarnedOf) {
  const tw::Profile profile = Start();
  const double before_ms = ThreadCpuMs();
  constexpr uint64_t kStepNs = 4'000'000;
  for (int turn = 0; turn < 150; ++turn) {
    Burn(2);
    const uint64_t next_ns = (tw_now_ns() / kStepNs + 1) * kStepNs;
    const timespec next = {time_t(next_ns / 1'000'000'000),
                           long(next_ns % 1'000'000'000)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, nullptr);
  }
  const double used_ns = 1e6 * (ThreadCpuMs() - before_ms);
  const Findings found = Finish(profile);
  EXPECT_TRUE(found.weight() > 0.65 * used_ns || found.Warns("no sample saw"));
}

TEST_P(ClocksTest, ABurstOnEightThreadsWeighsAsMuchAsOnOne) {
  // Never asks for its CPU time, which would let it slip between ticks.
  const auto work = [](const char* name, int turns,
                       std::atomic<double>* used_ms) {
    tw_thread_set_name(name);
    for (int i = 0; i < turns * 12'000'000; ++i) asm volatile("");
    *used_ms += ThreadCpuMs();
  };
  std::atomic<double> one_ms = 0;
  std::atomic<double> eight_ms = 0;
  const tw::Profile profile = Start();
  std::thread(work, "one", 16, &one_ms).join();
  std::vector<std::jthread> burst(8);
  for (std::jthread& thread : burst)
    thread = std::jthread(work, "eight", 2, &eight_ms);
  burst.clear();
  EXPECT_NEAR(Finish(profile).InThread("eight"), eight_ms / (one_ms + eight_ms),
              0.2);
}

TEST_P(ClocksTest, IdleThreadsEachWeighTheElapsedTimeAndAreNotWoken) {
  int wake[2];
  ASSERT_EQ(pipe(wake), 0);
  std::atomic<int> disturbed = 0;
  std::vector<std::jthread> idlers(500);
  for (std::jthread& idler : idlers) {
    idler = std::jthread([&] {
      pthread_setname_np(pthread_self(), "idle");
      pollfd end = {wake[0], POLLIN};
      disturbed += poll(&end, 1, -1) != 1;
    });
  }
  usleep(100'000);
  const tw::Profile profile = Start({.mode = TW_MODE_WALL});
  usleep(1'000'000);
  tw_profile_stop(profile.get());
  close(wake[1]);
  idlers.clear();
  close(wake[0]);
  EXPECT_EQ(disturbed, 0);
  const Findings found = Saved(profile);
  EXPECT_NEAR(found.InThread("idle") * found.weight() / 500 /
                  found.profile().recording.duration_ns,
              1, 0.3);
}

// Many sleepers are polled in another way than a few.
TEST_P(ClocksTest, AWalkerThatComesDuringAWaitShowsInTheRestOfIt) {
  const auto walk = [](void*, void*, tw_walk* each) {
    each->vm_state = TW_STATE_GC;
    return TW_WALK_DONE;
  };
  for (const int count : {1, 40}) {
    std::latch end(1);
    std::vector<std::jthread> sleepers(count);
    for (std::jthread& sleeper : sleepers) {
      sleeper = std::jthread([&] {
        pthread_setname_np(pthread_self(), "sleeper");
        end.wait();
      });
    }
    const tw::Profile profile = Start({.mode = TW_MODE_WALL});
    usleep(150'000);
    const tw::Vm vm = tw::CreateVm({.walk = walk, .flags = TW_VM_EVERY_THREAD});
    usleep(450'000);
    tw_profile_stop(profile.get());
    end.count_down();
    const Findings found = Saved(profile);
    const double walked = found.Share([](const Findings::Row& row) {
      return row.thread == "sleeper" && row.vm_state == "GC";
    });
    EXPECT_NEAR(walked / found.InThread("sleeper"), 0.75, 0.2) << count;
  }
}

TEST(NoThreadTest, TheHostDrainsAndNoThreadIsStarted) {
  const LetterVm letters;
  const tw::Profile profile = tw::StartProfile({.flags = TW_PROFILE_NO_THREAD});
  for (int turn = 0; turn < 5; ++turn) {
    letters.BurnIn('a', 30);
    tw_drain();
  }
  EXPECT_EQ(RunProgram({"sh", "-c", "ls /proc/$PPID/task | wc -l"}).out, "1\n");
  const Findings found = Finish(profile);
  EXPECT_GT(found.Total("a"), 0.7);
  EXPECT_EQ(found.profile().recording.engine, "timer");
}

}  // namespace
}  // namespace tickwell::testing
