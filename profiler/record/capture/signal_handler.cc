#include "profiler/record/capture/signal_handler.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "profiler/record/capture/last_tick.h"
#include "profiler/record/capture/sampler.h"
#include "profiler/record/os/library_scope.h"

namespace tickwell {
namespace {

constexpr int kFaultSignals[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                 SIGTRAP, SIGABRT, SIGSYS};

struct sigaction host_actions[NSIG];
constinit std::atomic<bool> is_in_front[NSIG];
constinit std::atomic<bool> avoids_alternate_stacks = false;
// These outlast their clocks, whose last ticks may still be pending.
constinit std::atomic<bool> own_ticks_were_asked_for = false;
constinit std::atomic<int> record_perf_fd = -1;

SIGNAL_SAFE void HandleTick(int signal, siginfo_t* info, void* context);

SIGNAL_SAFE bool IsIgnoredByDefault(int signal) {
  return signal == SIGURG || signal == SIGWINCH || signal == SIGCHLD ||
         signal == SIGCONT;
}

SIGNAL_SAFE bool IsHandler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// Under `tickwell record`, any other call comes back to ChainHostAction.
SIGNAL_SAFE bool SetRealAction(int signal, const struct sigaction* action,
                               struct sigaction* old) {
  const LibraryMark mark;
  return sigaction(signal, action, old) == 0;
}

SIGNAL_SAFE bool PutHandlerInFront(int signal) {
  const struct sigaction& hosts = host_actions[signal];
  struct sigaction action = {};
  action.sa_sigaction = HandleTick;
  action.sa_flags =
      SA_SIGINFO | (avoids_alternate_stacks ? 0 : SA_ONSTACK) |
      (IsHandler(hosts) ? hosts.sa_flags & SA_RESTART : SA_RESTART);
  // A host's handler that ran inside ours might never return to it. Nor
  // would pthread_cancel's, whose signal sigfillset leaves out.
  std::memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
  for (const int fault : kFaultSignals) sigdelset(&action.sa_mask, fault);
  return is_in_front[signal] = SetRealAction(signal, &action, nullptr);
}

[[gnu::noinline]] SIGNAL_SAFE void PassToHost(int signal, siginfo_t* info,
                                              void* context) {
  const struct sigaction action = host_actions[signal];
  if (action.sa_handler == SIG_IGN) return;
  if (action.sa_handler == SIG_DFL) {
    if (IsIgnoredByDefault(signal)) return;
    SetRealAction(signal, &action, nullptr);
    raise(signal);  // Takes effect when this handler returns.
    return;
  }
  // A handler that replaced this one may pass signals back to it, and have been
  // saved here by a later start. The kernel leaves uc_link null.
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (interrupted.uc_link == &interrupted) return;
  interrupted.uc_link = &interrupted;
  if ((action.sa_flags & SA_RESETHAND) != 0)
    host_actions[signal].sa_handler = SIG_DFL;
  sigset_t mask = interrupted.uc_sigmask;
  sigorset(&mask, &mask, &action.sa_mask);
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

// Ordinary descriptors can send these signals with POLL_IN only after F_SETSIG.
SIGNAL_SAFE std::optional<ChannelId> ChannelOf(const siginfo_t& info) {
  if (info.si_code != POLL_IN) {
    const std::optional<size_t> owner = OwnerOfTimer(info);
    return owner ? std::optional(static_cast<ChannelId>(*owner)) : std::nullopt;
  }
  if (info.si_fd == record_perf_fd.load(std::memory_order_relaxed)) {
    ThreadState* thread = CurrentThread();
    const bool is_own =
        thread != nullptr &&
        thread->tap(ChannelId::kOwn).clock.perf_fd() == info.si_fd;
    return is_own ? ChannelId::kOwn : ChannelId::kRecord;
  }
  return own_ticks_were_asked_for ? std::optional(ChannelId::kOwn)
                                  : std::nullopt;
}

// Only a process can change its timers, so each keeps itself in step with the
// board. Returns whether this tick counts.
SIGNAL_SAFE bool FollowBoard(ThreadState& thread, Channel& channel) {
  ThreadClock& clock = thread.tap(ChannelId::kRecord).clock;
  if (const StreamHeader* header = channel.header();
      header != nullptr &&
      (channel.board()->is_over() || header->is_abandoned != 0))
    channel.Close();
  if (channel.header() == nullptr) {
    clock.StopTimer();
    return false;
  }
  MoveTimerToChannelSignal(thread);
  const ClockPeriods periods = PeriodsOn(*channel.board());
  if (periods == clock.periods()) return channel.board()->is_on != 0;
  clock.SetPeriods(periods);
  return false;
}

SIGNAL_SAFE void HandleTick(int signal, siginfo_t* info, void* context) {
  if (info == nullptr || context == nullptr) return;
  const std::optional<ChannelId> id = ChannelOf(*info);
  if (!id) return PassToHost(signal, info, context);
  const int saved_errno = errno;
  Channel& channel = Channel::Of(*id);
  // Without this, the process may be under a filter that forbids gettid.
  ThreadState* thread = channel.signal != 0 ? CurrentThread() : nullptr;
  if (thread == nullptr) {
    channel.Add(Count::kTicks);
    channel.Add(Count::kThreadUnknown);
  } else {
    const bool counts = *id == ChannelId::kOwn || info->si_code != SI_TIMER ||
                        FollowBoard(*thread, channel);
    const int64_t weight_ns =
        counts ? thread->tap(*id).clock.WeightOf(*info) : 0;
    if (weight_ns > 0) {
      TakeSample(*thread, channel,
                 {.context = static_cast<const ucontext_t*>(context),
                  .weight_ns = weight_ns});
    } else {
      channel.Add(Count::kEmptyTicks);
    }
    NoteEndOfTick(thread);
  }
  errno = saved_errno;
}

}  // namespace

bool IsUsableSignal(int signal) {
  for (const int fault : kFaultSignals) {
    if (signal == fault) return false;
  }
  // SIGCHLD gives POLL_IN's number another meaning.
  return signal != SIGKILL && signal != SIGSTOP && signal != SIGCHLD &&
         ((signal > 0 && signal <= SIGSYS) ||
          (signal >= SIGRTMIN && signal <= SIGRTMAX));
}

bool HostHandles(int signal) {
  struct sigaction current = {};
  SetRealAction(signal, nullptr, &current);
  return IsHandler(current.sa_sigaction == HandleTick ? host_actions[signal]
                                                      : current);
}

bool HostHandlesBehindTicks(int signal) {
  return IsHandler(host_actions[signal]);
}

int ChooseTickSignal() {
  const bool is_taken =
      HostHandles(kFirstChoiceSignal) ||
      Channel::Of(ChannelId::kRecord).signal == kFirstChoiceSignal;
  return is_taken ? kSecondChoiceSignal : kFirstChoiceSignal;
}

bool InstallTickHandler(int signal, const Channel& channel) {
  if (channel.board() != nullptr) {
    record_perf_fd = channel.board()->perf_fd;
  } else {
    own_ticks_were_asked_for = true;
  }
  struct sigaction current = {};
  if (!SetRealAction(signal, nullptr, &current)) return false;
  if (current.sa_sigaction == HandleTick) return true;
  host_actions[signal] = current;
  return PutHandlerInFront(signal);
}

bool TickHandlerIsInstalled(int signal) {
  struct sigaction current = {};
  return SetRealAction(signal, nullptr, &current) &&
         current.sa_sigaction == HandleTick;
}

void IgnoreTicks(int signal) {
  if (signal == 0 || HostHandles(signal)) return;
  struct sigaction action = host_actions[signal];
  if (!IsIgnoredByDefault(signal)) action.sa_handler = SIG_IGN;
  is_in_front[signal] = false;
  SetRealAction(signal, &action, nullptr);
}

void MoveTimerToChannelSignal(ThreadState& thread) {
  ThreadClock& clock = thread.tap(ChannelId::kRecord).clock;
  const int signal = Channel::Of(ChannelId::kRecord).signal;
  if (!clock.has_timer() || clock.signal() == signal) return;
  clock.StopTimer();
  clock.StartTimer(thread.tid(), signal, clock.periods(),
                   Index(ChannelId::kRecord));
}

bool IsTick(const siginfo_t& info) {
  return info.si_signo > 0 && info.si_signo < NSIG &&
         is_in_front[info.si_signo] && ChannelOf(info).has_value();
}

bool IsInFront(int signal) {
  return signal > 0 && signal < NSIG && is_in_front[signal];
}

void ChainHostAction(int signal, const struct sigaction* action,
                     struct sigaction* old) {
  const struct sigaction before = host_actions[signal];
  if (action != nullptr && action->sa_sigaction != HandleTick) {
    host_actions[signal] = *action;
    PutHandlerInFront(signal);
  }
  if (old != nullptr) *old = before;
}

void AllowForAlternateStack(size_t bytes) {
  constexpr size_t kFrameBytesOfOlderKernels = 4096;
  constexpr size_t kHandlerBytes = 1024;
  const size_t frame_bytes =
      std::max<size_t>(getauxval(AT_MINSIGSTKSZ), kFrameBytesOfOlderKernels);
  if (bytes >= frame_bytes + kHandlerBytes ||
      avoids_alternate_stacks.exchange(true)) {
    return;
  }
  for (int signal = 1; signal < NSIG; ++signal) {
    if (is_in_front[signal] && TickHandlerIsInstalled(signal))
      PutHandlerInFront(signal);
  }
}

void AllowForOwnAlternateStack() {
  stack_t stack = {};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) == 0) {
    AllowForAlternateStack(stack.ss_size);
  }
}

}  // namespace tickwell
