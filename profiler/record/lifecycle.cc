#include "profiler/record/lifecycle.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <optional>

#include "profiler/record/capture/lock_waits.h"
#include "profiler/record/capture/roaming_walkers.h"
#include "profiler/record/capture/signal_handler.h"
#include "profiler/record/capture/thread_table.h"
#include "profiler/record/guest.h"
#include "profiler/record/os/library_scope.h"
#include "profiler/record/recorder.h"
#include "profiler/unwind/upkeep.h"

namespace tickwell {
namespace {

constinit std::optional<pthread_key_t> exit_key;
// Differs from getpid() in a child made by vfork or a raw clone.
constinit std::atomic<pid_t> watched_pid = 0;

// Under the locks that BeforeFork takes.
constinit Recorder* forking_recorder = nullptr;
sigset_t mask_before_fork;
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local bool holds_fork_locks = false;

// A muted host that has no profile of its own is never sampled again.
bool IsLeftAlone() {
  return guest::IsMuted() && Recorder::GetIfUsed() == nullptr;
}

void OnThreadExit(void* state) {
  if (IsLeftAlone() || getpid() != watched_pid) return;
  const LibraryScope scope;
  auto& thread = *static_cast<ThreadState*>(state);
  const ThreadKey key = thread.key;
  const bool has_said_anything = thread.has_labels || thread.has_name;
  ThreadTable::Get().Unregister(thread);
  if (Recorder* recorder = Recorder::GetIfUsed()) {
    recorder->AfterThreadExit(key, has_said_anything);
  }
}

void BeforeFork() {
  // A signal handler may fork while its thread holds one of these locks.
  if (IsLeftAlone() || LibraryScope::IsEntered()) return;
  const LibraryScope scope;
  Recorder* recorder = Recorder::GetIfUsed();
  if (recorder != nullptr) recorder->LockForFork();
  ThreadTable::Get().mutex_for_fork().lock();
  unwind::LockBeforeFork();
  forking_recorder = recorder;
  holds_fork_locks = true;

  // On some kernels a tick restarts a slow fork, for ever.
  sigset_t ticks;
  sigemptyset(&ticks);
  for (const ChannelId id : kChannelIds) {
    if (const int signal = Channel::Of(id).signal) sigaddset(&ticks, signal);
  }
  pthread_sigmask(SIG_BLOCK, &ticks, &mask_before_fork);
}

// The tick that has waited stands for the kernel's work in the host's fork.
void UnblockTicks(uintptr_t hosts_frame) {
  ThreadState* thread = CurrentThread();
  if (thread != nullptr) thread->hidden_below = hosts_frame;
  pthread_sigmask(SIG_SETMASK, &mask_before_fork, nullptr);
  if (thread != nullptr) thread->hidden_below = 0;
}

void AfterForkInParent() {
  if (!std::exchange(holds_fork_locks, false)) return;
  const LibraryScope scope;
  UnblockTicks(reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()));
  Recorder* recorder = forking_recorder;
  unwind::UnlockInParent();
  ThreadTable::Get().mutex_for_fork().unlock();
  if (recorder != nullptr) recorder->UnlockAfterFork();
}

void AfterForkInChild() {
  if (!std::exchange(holds_fork_locks, false)) return guest::AbandonAfterFork();
  const LibraryScope scope;
  const int saved_errno = errno;
  watched_pid = getpid();
  unwind::UnlockInChild();
  TheRoamingWalkers().ForgetReadersAfterFork();
  ForgetLockWaitsAfterFork();
  ThreadTable::Get().KeepOnlyThisThreadAfterFork();
  ThreadTable::Get().mutex_for_fork().unlock();
  if (forking_recorder != nullptr) {
    forking_recorder->StartAfreshInChild();
    forking_recorder->UnlockAfterFork();
  }
  pthread_sigmask(SIG_SETMASK, &mask_before_fork, nullptr);
  guest::RejoinAfterFork();
  errno = saved_errno;
}

ThreadState* Register(unwind::AddressRange stack) {
  WatchLifecycle();
  ThreadState* thread = ThreadTable::Get().Register(stack);
  if (thread != nullptr && exit_key) pthread_setspecific(*exit_key, thread);
  return thread;
}

}  // namespace

void WatchLifecycle() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    watched_pid = getpid();
    pthread_key_t key;
    if (pthread_key_create(&key, OnThreadExit) == 0) exit_key = key;
    pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);
  });
}

ThreadState* RegisterThread() {
  ThreadState* thread = CurrentThread();
  if (thread != nullptr && thread->is_registered) return thread;
  AllowForOwnAlternateStack();
  return Register(OwnStack());
}

ThreadState* RegisterNewThread(size_t stack_bytes) {
  return Register(OwnStackOfSize(stack_bytes));
}

}  // namespace tickwell
