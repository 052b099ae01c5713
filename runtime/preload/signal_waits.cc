// A thread that works with the ticks' signal blocked has a tick pending. These
// keep it from being taken for a signal of the program's, and from ending a
// wait that unblocks signals.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>

#include "runtime/preload/imports.h"
#include "runtime/preload/recording.h"

extern "C" int __ppoll_chk(pollfd* fds, nfds_t count, const timespec* timeout,
                           const sigset_t* mask, size_t fds_bytes);

namespace tickwell::preload {
namespace {

// Those that a signal handler may call.
[[gnu::constructor]] void FindWaitFunctions() {
  if (dlsym == nullptr) return;
  TW_NEXT(pselect);
  TW_NEXT(sigsuspend);
}

int TickSignal() {
  const Hooks* hooks = TheHooks();
  return hooks != nullptr ? hooks->tick_signal() : 0;
}

// The program has no handler for that signal, so it cannot tell that it stays
// blocked.
template <typename Wait>
int WithTicksBlocked(const sigset_t* mask, Wait wait) {
  const int ticks = mask != nullptr ? TickSignal() : 0;
  if (ticks == 0) return wait(mask);
  sigset_t with_ticks = *mask;
  sigaddset(&with_ticks, ticks);
  return wait(&with_ticks);
}

}  // namespace
}  // namespace tickwell::preload

using tickwell::preload::WithTicksBlocked;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int ppoll(pollfd* fds, nfds_t count, const timespec* timeout,
          const sigset_t* mask) {
  return WithTicksBlocked(mask, [=](const sigset_t* used) {
    return TW_NEXT(ppoll)(fds, count, timeout, used);
  });
}

int __ppoll_chk(pollfd* fds, nfds_t count, const timespec* timeout,
                const sigset_t* mask, size_t fds_bytes) {
  return WithTicksBlocked(mask, [=](const sigset_t* used) {
    return TW_NEXT(__ppoll_chk)(fds, count, timeout, used, fds_bytes);
  });
}

int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors,
            const timespec* timeout, const sigset_t* mask) {
  return WithTicksBlocked(mask, [=](const sigset_t* used) {
    return TW_NEXT(pselect)(count, reads, writes, errors, timeout, used);
  });
}

int epoll_pwait(int fd, epoll_event* events, int count, int timeout_ms,
                const sigset_t* mask) {
  return WithTicksBlocked(mask, [=](const sigset_t* used) {
    return TW_NEXT(epoll_pwait)(fd, events, count, timeout_ms, used);
  });
}

int epoll_pwait2(int fd, epoll_event* events, int count,
                 const timespec* timeout, const sigset_t* mask) {
  return WithTicksBlocked(mask, [=](const sigset_t* used) {
    return TW_NEXT(epoll_pwait2)(fd, events, count, timeout, used);
  });
}

int sigsuspend(const sigset_t* mask) {
  return WithTicksBlocked(
      mask, [](const sigset_t* used) { return TW_NEXT(sigsuspend)(used); });
}

// A tick can only be pending at the start, so no time has passed when it tries
// again.
int sigtimedwait(const sigset_t* wanted, siginfo_t* info,
                 const timespec* timeout) {
  const tickwell::preload::Hooks* hooks = tickwell::preload::TheHooks();
  if (hooks == nullptr) return TW_NEXT(sigtimedwait)(wanted, info, timeout);
  siginfo_t taken;
  int number = 0;
  do {
    number = TW_NEXT(sigtimedwait)(wanted, &taken, timeout);
  } while (number > 0 && hooks->is_tick(&taken));
  if (number > 0 && info != nullptr) *info = taken;
  return number;
}

int sigwaitinfo(const sigset_t* wanted, siginfo_t* info) {
  if (tickwell::preload::TheHooks() == nullptr)
    return TW_NEXT(sigwaitinfo)(wanted, info);
  return sigtimedwait(wanted, info, nullptr);
}

int sigwait(const sigset_t* wanted, int* number) {
  if (tickwell::preload::TheHooks() == nullptr)
    return TW_NEXT(sigwait)(wanted, number);
  int taken = 0;
  do {
    taken = sigtimedwait(wanted, nullptr, nullptr);
  } while (taken < 0 && errno == EINTR);
  if (taken < 0) return errno;
  *number = taken;
  return 0;
}

int signalfd(int fd, const sigset_t* wanted, int flags) noexcept {
  sigset_t without_ticks = *wanted;
  if (const int ticks = tickwell::preload::TickSignal())
    sigdelset(&without_ticks, ticks);
  return TW_NEXT(signalfd)(fd, &without_ticks, flags);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
