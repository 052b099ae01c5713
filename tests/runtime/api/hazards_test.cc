// Ways in which profilers have harmed their hosts.

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "profiler/base/files.h"
#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

using HazardsTest = EngineTest;
TW_ON_BOTH_ENGINES(HazardsTest);

constexpr tw_profile_options kTopRate = {.frequency_hz = 10'000};

TEST_P(HazardsTest, ErrnoSurvivesAWalkerThatFails) {
  int unused = 0;
  const auto walk = [](void*, void*, tw_walk*) {
    close(-1);
    return TW_WALK_DONE;
  };
  const LetterVm letters({.walk = walk}, {.context = &unused});
  const tw::Profile profile = Start(kTopRate);
  errno = EDOM;
  Burn(100);
  EXPECT_EQ(errno, EDOM);
  EXPECT_GT(Finish(profile).Count("samples"), 5U);
}

TEST_P(HazardsTest, NoSleepIsCutShort) {
  const int poller = epoll_create1(0);
  const auto sleep_often = [&] {
    for (int turn = 0; turn < 40; ++turn) {
      Burn(0.7);
      const timespec pause = {0, 50'000};
      epoll_event event;
      ASSERT_EQ(nanosleep(&pause, nullptr), 0);
      ASSERT_EQ(poll(nullptr, 0, 1), 0);
      ASSERT_EQ(epoll_wait(poller, &event, 1, 1), 0);
    }
  };
  tw::Profile profile = Start({.mode = TW_MODE_WALL, .frequency_hz = 10'000});
  sleep_often();
  profile = nullptr;
  sleep_often();
  close(poller);
}

TEST_P(HazardsTest, TheLoaderAndTheAllocatorAreNeverWaitedFor) {
  const tw::Profile profile = Start(kTopRate);
  const auto work = [] {
    tw_thread_current();
    for (const double end = ThreadCpuMs() + 150; ThreadCpuMs() < end;) {
      EXPECT_THROW(std::vector<int>(100).at(100) = 1, std::out_of_range);
      void* frames[16];
      backtrace(frames, 16);
      dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr);
      dlclose(dlopen("libresolv.so.2", RTLD_NOW));
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_GT(Finish(profile).Count("samples"), 20U);
}

volatile sig_atomic_t host_signals = 0;
void CountHostSignal(int) { host_signals = host_signals + 1; }

TEST_P(HazardsTest, TheHostsEarlierHandlerGetsItsOwnSignalsOnly) {
  EXPECT_EQ(InChild([] {
              signal(SIGPROF, CountHostSignal);
              const tw::Profile profile = Start({.signal = SIGPROF});
              Burn(60);
              raise(SIGPROF);
              return Finish(profile).weight() > 0 && host_signals == 1;
            }),
            0);
}

TEST_P(HazardsTest, AHandlerInstalledLaterEndsSamplingWithAWarning) {
  EXPECT_EQ(InChild([] {
              const tw::Profile profile = Start();
              signal(SIGURG, CountHostSignal);
              while (!Saved(profile).Warns("its own handler")) usleep(50'000);
              const int before = host_signals;
              Burn(30);
              return host_signals == before;
            }),
            0);
}

TEST_P(HazardsTest, APendingTickOutlivesAStopAndAnExec) {
  const auto with_pending_tick = [](int signal) {
    sigset_t ticks;
    sigemptyset(&ticks);
    sigaddset(&ticks, signal);
    sigprocmask(SIG_BLOCK, &ticks, nullptr);
    tw::Profile profile = Start({.signal = signal});
    Burn(30);
    return std::pair(std::move(profile), ticks);
  };
  EXPECT_EQ(InChild([&] {
              auto [profile, ticks] = with_pending_tick(SIGPROF);
              profile = nullptr;
              return sigprocmask(SIG_UNBLOCK, &ticks, nullptr) == 0;
            }),
            0);
  EXPECT_EQ(InChild([&] {
              const auto pending = with_pending_tick(SIGURG);
              return execlp("env", "env", "--default-signal", "true",
                            nullptr) == 0;
            }),
            0);
}

TEST_P(HazardsTest, AForkedChildLeavesItsParentsFileAlone) {
  const Scratch scratch;
  const std::string path = scratch.Path("parent.tw");
  const LetterVm letters;
  const tw::Profile profile = Start({.path = path.c_str()});
  letters.BurnIn('p', 40);
  for (int child = 0; child < 3; ++child) {
    EXPECT_EQ(InChild([&] {
                const tw::Profile own = Start();
                letters.BurnIn('c', 40);
                tw_profile_stop(profile.get());
                return Finish(own).Total("c") > 0.5;
              }),
              0);
  }
  tw_profile_stop(profile.get());
  const Findings found = Findings::OfFile(path);
  EXPECT_GT(found.Total("p"), 0);
  EXPECT_EQ(found.Total("c"), 0);
}

TEST_P(HazardsTest, TheHostMayCloseEveryDescriptor) {
  const Scratch scratch;
  const std::string path = scratch.Path("live.tw");
  const std::string own = scratch.Write("own", "");
  EXPECT_EQ(InChild([&] {
              static const tw::Profile profile = Start({.path = path.c_str()});
              close_range(0, ~0U, 0);
              for (int fd = 0; fd < 16; ++fd) open(own.c_str(), O_WRONLY);
              Burn(200);
              return true;
            }),
            0);
  EXPECT_EQ(ReadFile(own).value(), "");
  EXPECT_GT(Findings::OfFile(path).weight(), 120e6);
}

TEST_P(HazardsTest, ManyThreadsUseNoneOfTheHostsDescriptors) {
  EXPECT_EQ(InChild([] {
              const rlimit few = {64, 64};
              setrlimit(RLIMIT_NOFILE, &few);
              for (int i = 0; i < 300; ++i) std::thread(pause).detach();
              const tw::Profile profile = Start();
              const bool can_open = open("/dev/null", O_RDONLY) >= 0;
              const Findings found = Finish(profile);
              return can_open && found.Count("threads_unsampled") == 0 &&
                     (found.Count("threads_on_timer") > 200) ==
                         (GetParam() == TW_ENGINE_PERF);
            }),
            0);
}

TEST_P(HazardsTest, TheCollectorTakesNoSignalOfTheHosts) {
  EXPECT_EQ(InChild([] {
              const tw::Profile profile = Start();
              sigset_t term;
              sigemptyset(&term);
              sigaddset(&term, SIGTERM);
              sigprocmask(SIG_BLOCK, &term, nullptr);
              kill(getpid(), SIGTERM);
              usleep(20'000);
              int taken = 0;
              return sigwait(&term, &taken) == 0 && setuid(getuid()) == 0;
            }),
            0);
}

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kHandlersOwnBytes = 32 << 10;
#else
constexpr size_t kHandlersOwnBytes = 1 << 10;
#endif

TEST_P(HazardsTest, ATickFitsASmallAlternateStack) {
  EXPECT_EQ(
      InChild([] {
        // Two signal frames, and a little for the host's own handler.
        const size_t bytes = 2 * getauxval(AT_MINSIGSTKSZ) + kHandlersOwnBytes;
        char* guard =
            static_cast<char*>(mmap(nullptr, 1 << 20, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(guard, getpagesize(), PROT_NONE);
        const stack_t stack = {guard + getpagesize(), 0, bytes};
        struct sigaction action = {};
        action.sa_handler = [](int) { Burn(80); };
        action.sa_flags = SA_ONSTACK;
        const tw::Profile profile = Start();
        Burn(10);
        return sigaltstack(&stack, nullptr) == 0 &&
               sigaction(SIGSEGV, &action, nullptr) == 0 &&
               raise(SIGSEGV) == 0 && Finish(profile).weight() > 40e6;
      }),
      0);
}

TEST_P(HazardsTest, ProfilesStartAndStopFromSeveralThreads) {
  const auto work = [] {
    for (int turn = 0; turn < 15; ++turn) {
      const tw::Profile profile = Start(kTopRate);
      ASSERT_NE(profile, nullptr) << tw_last_error();
      std::thread([] { tw_thread_current(), Burn(0.5); }).join();
      ASSERT_EQ(tw_profile_stop(profile.get()), TW_OK);
    }
  };
  std::thread first(work);
  std::thread second(work);
  work();
  first.join();
  second.join();
}

TEST(LiveFileTest, AFailedWriteIsReportedByStop) {
  const Scratch scratch;
  const std::string path = scratch.Path("live.tw");
  const tw::Profile profile = tw::StartProfile({.path = path.c_str()});
  ASSERT_EQ(unlink(path.c_str()), 0);
  ASSERT_EQ(symlink("/dev/full", path.c_str()), 0);
  Burn(30);
  EXPECT_EQ(tw_profile_stop(profile.get()), TW_IO_ERROR);
  EXPECT_NE(strstr(tw_last_error(), "No space left"), nullptr);
  EXPECT_GT(Saved(profile).weight(), 0);
}

}  // namespace
}  // namespace tickwell::testing
