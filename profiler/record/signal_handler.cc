#include "profiler/record/signal_handler.h"

#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "profiler/record/sampler.h"

namespace tickwell {
namespace {

constexpr int kFaultSignals[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                 SIGTRAP, SIGABRT, SIGSYS};

struct sigaction host_actions[NSIG];

SIGNAL_SAFE bool IsIgnoredByDefault(int signal) {
  return signal == SIGURG || signal == SIGWINCH || signal == SIGCHLD ||
         signal == SIGCONT;
}

SIGNAL_SAFE void PassToHost(int signal, siginfo_t* info, void* context) {
  const struct sigaction& action = host_actions[signal];
  if (action.sa_handler == SIG_IGN) return;
  if (action.sa_handler == SIG_DFL) {
    if (IsIgnoredByDefault(signal)) return;
    sigaction(signal, &action, nullptr);
    raise(signal);  // Takes effect when this handler returns.
    return;
  }
  // A handler that replaced this one may pass signals back to it, and have been
  // saved here by a later start. The kernel leaves uc_link null.
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (interrupted.uc_link == &interrupted) return;
  interrupted.uc_link = &interrupted;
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

SIGNAL_SAFE void HandleTick(int signal, siginfo_t* info, void* context) {
  if (info == nullptr || context == nullptr) return;
  if (!IsClockSignal(*info)) return PassToHost(signal, info, context);
  const int saved_errno = errno;
  if (ThreadState* thread = CurrentThread()) {
    const SampleRequest request = {
        .context = static_cast<const ucontext_t*>(context),
        .weight_ns = thread->clock.WeightOf(*info)};
    if (request.weight_ns > 0) {
      TakeSample(*thread, request);
    } else {
      thread->counts.Add(Count::kEmptyTicks);
    }
  } else {
    ProcessCounts().Add(Count::kTicks);
    ProcessCounts().Add(Count::kThreadUnknown);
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

Status InstallTickHandler(int signal) {
  if (TickHandlerIsInstalled(signal)) return {};
  struct sigaction action = {};
  action.sa_sigaction = HandleTick;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // A host's handler that ran inside ours might never return to it. Nor
  // would pthread_cancel's, whose signal sigfillset leaves out.
  std::memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
  for (const int fault : kFaultSignals) sigdelset(&action.sa_mask, fault);
  if (sigaction(signal, nullptr, &host_actions[signal]) != 0 ||
      sigaction(signal, &action, nullptr) != 0) {
    return FailWithErrno("handle signal", std::to_string(signal));
  }
  return {};
}

bool TickHandlerIsInstalled(int signal) {
  struct sigaction current = {};
  return sigaction(signal, nullptr, &current) == 0 &&
         current.sa_sigaction == HandleTick;
}

}  // namespace tickwell
