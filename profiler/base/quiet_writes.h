// While a QuietWrites lives, a write by this thread that would raise SIGXFSZ or
// SIGPIPE, and so end the host, only fails. Every write in a host needs one.

#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "profiler/base/signal_safe.h"

namespace tickwell {

class QuietWrites {
 public:
  SIGNAL_SAFE QuietWrites() {
    sigemptyset(&ours_);
    for (const int signal : kSignals) sigaddset(&ours_, signal);
    pthread_sigmask(SIG_BLOCK, &ours_, &previous_mask_);
    sigset_t pending;
    sigpending(&pending);
    for (const int signal : kSignals) {
      if (sigismember(&pending, signal) == 1) sigdelset(&ours_, signal);
    }
  }
  QuietWrites(const QuietWrites&) = delete;
  QuietWrites& operator=(const QuietWrites&) = delete;

  SIGNAL_SAFE ~QuietWrites() {
    const int saved_errno = errno;
    constexpr timespec kNoWait = {};
    siginfo_t info;
    // Not sigtimedwait, which would act on a pending pthread_cancel.
    const long taken =
        syscall(SYS_rt_sigtimedwait, &ours_, &info, &kNoWait, NSIG / 8);
    // One that a write raised names this process as its sender. Any other is
    // sent again.
    if (taken > 0 && info.si_pid != getpid()) kill(getpid(), taken);
    pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
    errno = saved_errno;
  }

 private:
  static constexpr int kSignals[] = {SIGXFSZ, SIGPIPE};

  sigset_t previous_mask_;
  sigset_t ours_;  // Those that were not pending before.
};

}  // namespace tickwell
