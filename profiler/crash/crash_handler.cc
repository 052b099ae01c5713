#include "profiler/crash/crash_handler.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "profiler/crash/report_steps.h"
#include "profiler/crash/stopped_threads.h"

namespace tickwell::crash {
namespace {

// The host's own handlers may come to run on it too.
constexpr size_t kAlternateStackBytes = 256 << 10;
constexpr size_t kGuardBytes = 64 << 10;

// Null when not installed. Never freed, since a crash may be reading it.
constinit std::atomic<const Options*> installed_options = nullptr;
struct sigaction earlier_actions[NSIG];

void OnCrash(int signal, siginfo_t* info, void* raw_context);

bool IsOurs(const struct sigaction& action) {
  return action.sa_sigaction == OnCrash;
}

// The signal is blocked now, so it arrives as the handler returns, with the
// registers of the crash: the earlier handler or the core dump sees the same.
SIGNAL_SAFE void SendAgain(int signal, siginfo_t* info) {
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info) != 0) {
    raise(signal);
  }
}

SIGNAL_SAFE void RestoreEarlierActions(int signal) {
  for (const int each : kCrashSignals) {
    struct sigaction now;
    sigaction(each, nullptr, &now);
    if (each == signal || IsOurs(now)) {
      sigaction(each, &earlier_actions[each], nullptr);
    }
  }
}

SIGNAL_SAFE bool NothingRunsAfterUs(int signal) {
  struct sigaction now;
  sigaction(signal, nullptr, &now);
  // Process 1 survives a signal that is sent to it.
  return IsOurs(now) && earlier_actions[signal].sa_handler == SIG_DFL &&
         getpid() != 1;
}

SIGNAL_SAFE void OnCrash(int signal, siginfo_t* info, void* raw_context) {
  const int saved_errno = errno;
  // A later handler that passes the signal on to this one has its own mask.
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);

  const auto& context = *static_cast<ucontext_t*>(raw_context);
  const bool is_first = BeginStopping(signal, context);
  if (is_first) {
    if (const Options* options = installed_options.exchange(nullptr)) {
      WriteReport(*options, *info, context);
    }
  }
  const bool is_last_handler = NothingRunsAfterUs(signal);
  RestoreEarlierActions(signal);
  // Threads stay stopped for a core dump, lest one exit first with its own
  // code.
  if (is_first && !is_last_handler) ReleaseThreads();
  SendAgain(signal, info);
  sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  errno = saved_errno;
}

// The tick handler starts on this stack and moves to its own. Unless this one
// is disarmed meanwhile, a crash there would overwrite the tick's signal frame.
bool UseAlternateStack(const stack_t& stack) {
  constexpr auto kAutoDisarm = static_cast<int>(1U << 31);  // SS_AUTODISARM
  stack_t disarming = stack;
  disarming.ss_flags = kAutoDisarm;
  return sigaltstack(&disarming, nullptr) == 0 ||
         sigaltstack(&stack, nullptr) == 0;
}

void FreeAlternateStack(void* mapping) {
  stack_t now;
  sigaltstack(nullptr, &now);
  const stack_t none = {.ss_flags = SS_DISABLE};
  if (now.ss_sp != static_cast<char*>(mapping) + kGuardBytes ||
      sigaltstack(&none, nullptr) == 0) {
    munmap(mapping, kGuardBytes + kAlternateStackBytes);
  }
}

}  // namespace

Status PrepareThread() {
  stack_t stack;
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) == 0) return {};

  static pthread_key_t key;
  static const int key_error = pthread_key_create(&key, FreeAlternateStack);
  if (key_error != 0) return Fail("the process has no thread keys left");
  void* mapping = mmap(nullptr, kGuardBytes + kAlternateStackBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) return FailWithErrno("map", "a signal stack");
  stack = {.ss_sp = static_cast<char*>(mapping) + kGuardBytes,
           .ss_size = kAlternateStackBytes};
  if (mprotect(stack.ss_sp, stack.ss_size, PROT_READ | PROT_WRITE) != 0 ||
      !UseAlternateStack(stack)) {
    const auto failure = FailWithErrno("set up", "a signal stack");
    FreeAlternateStack(mapping);
    return failure;
  }
  pthread_setspecific(key, mapping);
  return {};
}

Status Install(const Options& options) {
  TW_RETURN_IF_ERROR(PrepareThread());
  // A handler that came after ours may pass signals on to it, so taking the
  // first place again would make a loop.
  if (installed_options.exchange(new Options(options)) != nullptr) return {};

  struct sigaction action = {};
  action.sa_sigaction = OnCrash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int signal : kCrashSignals) {
    struct sigaction earlier;
    sigaction(signal, nullptr, &earlier);
    if (IsOurs(earlier)) continue;
    earlier_actions[signal] = earlier;
    if (earlier.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  return {};
}

}  // namespace tickwell::crash
