// Hosts that change their user, root, namespaces, filters and signals.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "profiler/record/os/linux_system.h"
#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

bool KillForPerf() {
  sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program = {std::size(steps), steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                 SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
}

bool IsSampledOn(const tw::Profile& profile, std::string_view engine) {
  Burn(100);
  const Findings found = Finish(profile);
  return found.weight() > 50e6 &&
         (engine.empty() || found.profile().recording.engine == engine);
}

TEST(SandboxTest, AFilterThatKillsForPerfGivesTheTimer) {
  EXPECT_EQ(InChild([] {
              return KillForPerf() &&
                     tw::StartProfile({.engine = TW_ENGINE_PERF}) == nullptr &&
                     IsSampledOn(tw::StartProfile(), "timer");
            }),
            0);
  EXPECT_EQ(InChild([] {
              const tw::Profile profile = tw::StartProfile();
              if (!KillForPerf()) return false;
              std::thread([] { tw_thread_current(), tw_flush(10'000); }).join();
              return IsSampledOn(profile, "");
            }),
            0);
}

TEST(SandboxTest, TicksLeaveSigurgToAHostThatHandlesIt) {
  EXPECT_EQ(InChild([] {
              const sighandler_t own = [](int) {};
              signal(SIGURG, own);
              return IsSampledOn(tw::StartProfile(), "") &&
                     signal(SIGURG, own) == own;
            }),
            0);
}

TEST(SandboxTest, ARealTimeSignalThatIsBlockedNeverFillsTheQueue) {
  EXPECT_EQ(InChild([] {
              const rlimit few = {100, 100};
              const tw::Profile profile =
                  tw::StartProfile({.signal = SIGRTMIN + 6});
              sigset_t ticks;
              sigemptyset(&ticks);
              sigaddset(&ticks, SIGRTMIN + 6);
              pthread_sigmask(SIG_BLOCK, &ticks, nullptr);
              setrlimit(RLIMIT_SIGPENDING, &few);
              Burn(200);
              return tw_profile_stop(profile.get()) == TW_OK;
            }),
            0);
}

TEST(SandboxTest, ATinyAlternateStackIsNotUsed) {
  EXPECT_EQ(InChild([] {
              char* pages =
                  static_cast<char*>(mmap(nullptr, 65536, PROT_NONE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
              mprotect(pages + 32768, 4096, PROT_READ | PROT_WRITE);
              const stack_t tiny = {.ss_sp = pages + 32768, .ss_size = 2048};
              return syscall(SYS_sigaltstack, &tiny, nullptr) == 0 &&
                     IsSampledOn(tw::StartProfile(), "");
            }),
            0);
}

TEST(PauseTest, EndsTheThreadAndLosesNoSample) {
  const size_t threads = ListThreads().size();
  const LetterVm letters;
  const tw::Profile profile = tw::StartProfile();
  letters.BurnIn('a', 100);
  EXPECT_EQ(tw_collector_resume(), TW_CONFLICT);
  ASSERT_EQ(tw_collector_pause(), TW_OK);
  ASSERT_EQ(tw_collector_pause(), TW_OK);
  EXPECT_EQ(tw_collector_resume(), TW_OK);
  EXPECT_EQ(ListThreads().size(), threads);
  letters.BurnIn('b', 100);
  EXPECT_EQ(tw_collector_resume(), TW_OK);
  EXPECT_EQ(ListThreads().size(), threads + 1);
  letters.BurnIn('c', 100);
  const Findings found = Finish(profile);
  for (const char* letter : {"a", "b", "c"})
    EXPECT_NEAR(found.Total(letter), 0.33, 0.15);
}

TEST(PauseTest, AProfileMayStartAndStopDuringIt) {
  ASSERT_EQ(tw_collector_pause(), TW_OK);
  EXPECT_TRUE(IsSampledOn(tw::StartProfile(), ""));
  EXPECT_EQ(tw_collector_resume(), TW_OK);
}

TEST(PauseTest, ALiveFileOutlastsANewNamespaceRootAndUser) {
  const auto enter_jail = [](const Scratch& jail) {
    // Only a real root has another user to become.
    const bool has_left_root =
        chroot(jail.folder().c_str()) == 0 && setuid(65534) == 0;
    return has_left_root ||
           (unshare(CLONE_NEWUSER) == 0 && chroot(jail.folder().c_str()) == 0);
  };
  const Scratch scratch;
  const Scratch jail;
  if (InChild([&]() -> bool { _exit(!enter_jail(jail)); }) != 0)
    GTEST_SKIP() << "chroot is not allowed";
  const std::string path = scratch.Path("live.tw");
  for (const uint32_t flags : {0U, uint32_t{TW_PROFILE_NO_THREAD}}) {
    EXPECT_EQ(InChild([&]() -> bool {
                const tw::Profile profile =
                    tw::StartProfile({.path = path.c_str(), .flags = flags});
                const bool is_in = tw_collector_pause() == TW_OK &&
                                   enter_jail(jail) &&
                                   tw_collector_resume() == TW_OK;
                Burn(100);
                // A leak checker needs /proc.
                _exit(!is_in || tw_profile_stop(profile.get()) != TW_OK);
              }),
              0);
    const Findings found = Findings::OfFile(path);
    EXPECT_GT(found.weight(), 50e6);
    EXPECT_FALSE(found.Warns("unfinished"));
  }
}

}  // namespace
}  // namespace tickwell::testing
