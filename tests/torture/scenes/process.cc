// Threads, children, signals and descriptors.

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>

#include "tests/torture/scenes/scene.h"

namespace tickwell::torture {
namespace {

uint64_t ShortThreadsRound(uint64_t seed) {
  for (int i = 0; i < 10; ++i) {
    std::thread([&seed, i] {
      if (i % 3 != 0) tw_thread_set_name("short");
      if (i % 3 == 1) tw_thread_set_label("number", std::to_string(i).c_str());
      seed = Churn(seed, 50 * i);
    }).join();
  }
  return seed;
}

// The thread is cancelled at any moment, in a system call or in the library.
uint64_t CancelRound(uint64_t seed) {
  const auto work = [](void*) -> void* {
    const std::string path = scratch_folder + "/cancelled.tw";
    const tw::Profile profile =
        tw::StartProfile({.flags = TW_PROFILE_NO_TIMELINE});
    while (true) {
      tw_profile_save(profile.get(), path.c_str(), nullptr);
      usleep(1);
    }
  };
  pthread_t thread;
  Require(pthread_create(&thread, nullptr, work, nullptr) == 0,
          "a thread starts");
  seed = Churn(seed, 500 * static_cast<int>(seed));
  pthread_cancel(thread);
  void* result = nullptr;
  Require(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED,
          "a thread is cancelled");
  return seed;
}

int ExitCodeOf(pid_t child) {
  int status = 0;
  Require(waitpid(child, &status, 0) == child, "a child is waited for");
  Require(WIFEXITED(status), "a child ends by itself");
  return WEXITSTATUS(status);
}

// Makes each fork take several periods.
void GrowLarge(tw_profile_options&) {
  constexpr size_t kBytes = 64 << 20;
  void* pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, kBytes, MADV_NOHUGEPAGE);
  memset(pages, 1, kBytes);
}

uint64_t ForkRound(uint64_t seed) {
  const std::string script = "exit " + std::to_string(seed % 100);
  const char* const words[] = {"sh", "-c", script.c_str(), nullptr};
  char* const* const argv = const_cast<char* const*>(words);
  pid_t child = 0;
  if (seed % 3 == 0) {
    Require(
        posix_spawn(&child, "/bin/sh", nullptr, nullptr, argv, environ) == 0,
        "posix_spawn works");
  } else if ((child = fork()) == 0) {
    alarm(60);
    if (seed % 3 == 1) execv("/bin/sh", argv);
    exit(Churn(seed, 100) % 100);
  }
  return Churn(seed, 2000) + ExitCodeOf(child);
}

// The child profiles itself, and one thread exits while the others work on.
uint64_t ExitRound(uint64_t seed) {
  const pid_t child = fork();
  if (child != 0) return Churn(seed, 3000) + ExitCodeOf(child);
  alarm(60);
  const std::string path = scratch_folder + "/child.tw";
  static const tw_profile* const running =
      tw::StartProfile({.path = path.c_str(), .frequency_hz = 10'000})
          .release();
  Require(running != nullptr, "a child starts a profile");
  for (int i = 0; i < 2; ++i) {
    std::thread([] {
      while (true) tw_marker_add("busy", nullptr, 0), Churn(1, 20);
    }).detach();
  }
  std::thread([seed] { exit(Churn(seed, 1000) % 100); }).join();
  return 0;
}

uint64_t CloseAllRound(uint64_t seed) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  close_range(3, ~0U, 0);
  const std::string path = scratch_folder + "/own";
  for (int fd = 3; fd < 20; ++fd) {
    Require(open(path.c_str(), O_WRONLY | O_CREAT, 0600) == fd,
            "the lowest descriptor is free");
  }
  seed = ChurnRound(seed);
  struct stat own = {};
  Require(fstat(3, &own) == 0 && own.st_size == 0,
          "the host's file is untouched");
  return seed;
}

uint64_t BlockSignalsRound(uint64_t seed) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  for (int i = 0; i < 10; ++i) {
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    seed = Churn(seed, 30 * i);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    seed = Churn(seed, 100);
  }
  return seed;
}

thread_local volatile sig_atomic_t own_signals = 0;

// The host profiles itself with SIGPROF, and sends itself the ticks' signal.
void HandleOwnSignals(tw_profile_options& options) {
  options.signal = SIGURG;  // By default, the ticks would move aside.
  signal(SIGPROF, [](int) {
    const int saved_errno = errno;
    Churn(1, 100);
    errno = saved_errno;
  });
  signal(SIGURG, [](int) { own_signals = own_signals + 1; });
  const itimerval often = {{0, 1000}, {0, 1000}};
  setitimer(ITIMER_PROF, &often, nullptr);
}

uint64_t OwnSignalsRound(uint64_t seed) {
  const int before = own_signals;
  seed = ChurnRound(seed);
  Require(own_signals == before, "no tick reaches the host's handler");
  // Two of one signal merge if both are pending, so a tick may hide this one.
  for (int i = 0; i < 3 && own_signals == before; ++i) raise(SIGURG);
  return seed + own_signals - before;
}

uint64_t SleepRound(uint64_t seed) {
  const int poller = epoll_create1(0);
  const timespec pause = {0, 20'000};
  epoll_event event;
  for (int i = 0; i < 20; ++i) {
    seed = Churn(seed, 100);
    Require(nanosleep(&pause, nullptr) == 0 &&
                ppoll(nullptr, 0, &pause, nullptr) == 0,
            "a sleep is not cut short");
  }
  Require(epoll_wait(poller, &event, 1, 1) == 0, "epoll_wait is not cut short");
  close(poller);
  return seed;
}

void UseWallMode(tw_profile_options& options) { options.mode = TW_MODE_WALL; }

}  // namespace

std::vector<Scene> ProcessScenes() {
  return {{"short_threads", ShortThreadsRound},
          {"short_threads_wall", ShortThreadsRound, UseWallMode},
          {"cancel", CancelRound},
          {"fork", ForkRound, GrowLarge},
          {"exit", ExitRound},
          {"close_all", CloseAllRound},
          {"block_signals", BlockSignalsRound},
          {"own_signals", OwnSignalsRound, HandleOwnSignals},
          {"sleep", SleepRound},
          {"sleep_wall", SleepRound, UseWallMode}};
}

}  // namespace tickwell::torture
