#include "profiler/record/thread_table.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>

#include "profiler/base/tables.h"
#include "profiler/record/linux_system.h"

namespace tickwell {
namespace {

using ThreadIds = Set<pid_t, "thread ids">;

constexpr int64_t kHandlerPatienceNs = 200 * kMillisecondNs;

void ReleaseBuffers(ThreadState& thread) {
  SampleBuffers::Owner buffers(thread.buffers.exchange(nullptr));
  const int64_t deadline_ns = NowNs() + kHandlerPatienceNs;
  while (buffers != nullptr && thread.is_busy) {
    if (NowNs() > deadline_ns) {
      // A walker is stuck. Leaking is better than freeing what it stands on.
      static_cast<void>(buffers.release());
    }
    sched_yield();
  }
}

}  // namespace

template <typename Predicate>
void ThreadTable::Erase(Predicate should_erase) {
  std::erase_if(threads_, [&](const std::unique_ptr<ThreadState>& thread) {
    if (!should_erase(*thread)) return false;
    RemoveFromDirectory(*thread);
    thread->clock.Stop();
    const SampleBuffers::Owner buffers(thread->buffers);
    return true;
  });
}

ThreadState* ThreadTable::Register() {
  const unwind::AddressRange native_stack = OwnStack();
  const std::lock_guard lock(mutex_);
  ThreadState* thread = CurrentThread();
  if (thread == nullptr) thread = Add(gettid());
  if (thread == nullptr) return nullptr;
  // Keeps this thread's handler from seeing a range that is only half set.
  const bool was_busy = thread->is_busy.exchange(true);
  thread->native_stack = native_stack;
  thread->is_busy = was_busy;
  thread->is_registered = true;
  SetCurrentThread(thread);
  if (sampling_) Arm(*thread);
  return thread;
}

void ThreadTable::SetName(ThreadState& thread, std::string name) {
  const std::lock_guard lock(mutex_);
  thread.given_name = std::move(name);
  thread.name_changed = true;
}

void ThreadTable::Unregister(ThreadState& thread) {
  thread.stacks.LeaveAll();
  char name[16] = {};
  prctl(PR_GET_NAME, name);
  const std::lock_guard lock(mutex_);
  thread.clock.StopTimer();
  RemoveFromDirectory(thread);
  SetCurrentThread(nullptr);
  thread.has_exited = true;
  // Short enough not to allocate.
  if (thread.given_name.empty()) thread.given_name = name;
  thread.name_changed = true;
  if (!sampling_) Erase([](const ThreadState& any) { return any.has_exited; });
}

bool ThreadTable::AnyHostThreadRemains(pid_t collector) {
  const std::lock_guard lock(mutex_);
  for (const auto& thread : threads_) {
    if (thread->is_registered && !thread->has_exited) return true;
  }
  ThreadIds exited;
  for (const auto& thread : threads_) {
    if (thread->has_exited) exited.insert(thread->tid);
  }
  const std::vector<pid_t> listed = ListThreads();
  return listed.empty() ||
         std::any_of(listed.begin(), listed.end(), [&](pid_t tid) {
           return tid != collector && !exited.contains(tid) &&
                  !(tid == getpid() && MainThreadHasEnded());
         });
}

void ThreadTable::Configure(const Sampling& sampling) {
  const std::lock_guard lock(mutex_);
  if (sampling_ == sampling) return;
  const bool same_clocks = sampling_ && sampling_->engine == sampling.engine &&
                           sampling_->signal == sampling.signal;
  sampling_ = sampling;
  for (const auto& thread : threads_) {
    if (same_clocks) {
      thread->clock.SetPeriod(sampling.period_ns);
    } else {
      thread->clock.Stop();
      thread->was_armed = thread->was_offered_perf = false;
    }
  }
}

std::vector<ThreadState*> ThreadTable::Scan(pid_t collector,
                                            bool may_open_perf) {
  ThreadIds unknown;
  for (const pid_t tid : ListThreads()) unknown.insert(tid);
  const ThreadIds listed = unknown;
  unknown.erase(collector);

  std::vector<ThreadState*> ended;
  std::vector<ThreadState*> running;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& thread : threads_) {
      unknown.erase(thread->tid);
      if (!listed.contains(thread->tid) && !ThreadExists(thread->tid)) {
        ended.push_back(thread.get());
      } else if (!thread->was_offered_perf) {
        running.push_back(thread.get());
      }
    }
    for (const pid_t tid : unknown) {
      if (ThreadState* thread = Add(tid)) running.push_back(thread);
    }
    changed_ |= !ended.empty();
  }
  // One at a time, so that a thread being born does not wait for them all.
  for (ThreadState* thread : running) {
    const std::lock_guard lock(mutex_);
    if (thread->has_exited) continue;
    Arm(*thread);
    OfferPerf(*thread, may_open_perf);
  }
  return ended;
}

void ThreadTable::Free(const std::vector<ThreadState*>& ended) {
  if (ended.empty()) return;
  Set<const ThreadState*, "ended threads"> doomed;
  for (const ThreadState* thread : ended) doomed.insert(thread);
  const std::lock_guard lock(mutex_);
  Erase([&](const ThreadState& thread) { return doomed.contains(&thread); });
}

void ThreadTable::StopSampling() {
  const std::lock_guard lock(mutex_);
  sampling_.reset();
  Erase([](const ThreadState& thread) { return thread.has_exited; });
  for (const auto& thread : threads_) {
    thread->clock.Stop();
    thread->was_armed = thread->was_offered_perf = false;
    ReleaseBuffers(*thread);
    thread->skipped_ns = 0;
    thread->next_name_check_ns = thread->name_check_gap_ns = 0;
  }
}

std::vector<ThreadState*> ThreadTable::List() {
  const std::lock_guard lock(mutex_);
  std::vector<ThreadState*> list;
  if (!sampling_) return list;
  list.reserve(threads_.size());
  for (const auto& thread : threads_) list.push_back(thread.get());
  return list;
}

bool ThreadTable::TakeChanged() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changed_, false);
}

bool ThreadTable::RefreshName(ThreadState& thread) {
  std::string name;
  {
    const std::lock_guard lock(mutex_);
    thread.name_changed = false;
    name = thread.given_name;
  }
  if (name.empty()) name = SystemThreadName(thread.tid);
  if (name.empty() && thread.identity.name.empty()) {
    name = fmt::format("thread {}", thread.tid);
  }
  if (name.empty() || name == thread.identity.name) return false;
  thread.identity.name = std::move(name);
  return true;
}

void ThreadTable::ForgetClocksAfterFork() {
  for (const auto& thread : threads_) {
    thread->clock.Forget();
    thread->is_busy = false;
    RemoveFromDirectory(*thread);
  }
}

void ThreadTable::KeepOnlyThisThreadAfterFork() {
  ThreadState* self = CurrentThread();
  Erase([self](const ThreadState& thread) { return &thread != self; });
  if (self == nullptr) return;
  self->identity.tid = self->tid = gettid();
  Counts parents;
  self->counts.MoveInto(parents);
  AddToDirectory(*self);
}

ThreadState* ThreadTable::Add(pid_t tid) {
  auto& thread =
      threads_.emplace_back(std::make_unique<ThreadState>(tid, ++last_serial_));
  if (tid == getpid()) thread->native_stack = MainStack();
  if (!AddToDirectory(*thread)) {
    threads_.pop_back();
    return nullptr;
  }
  changed_ = true;
  return thread.get();
}

void ThreadTable::Arm(ThreadState& thread) {
  if (std::exchange(thread.was_armed, true)) return;
  thread.overhead_percent = sampling_->overhead_percent;
  if (thread.buffers == nullptr) {
    thread.buffers = SampleBuffers::Create(sampling_->max_depth).release();
  }
  const bool armed = thread.buffers != nullptr &&
                     (!sampling_->engine ||
                      thread.clock.StartTimer(thread.tid, sampling_->signal,
                                              sampling_->period_ns));
  if (!armed && ThreadExists(thread.tid)) {
    ProcessCounts().Add(Count::kThreadsUnsampled);
  }
}

void ThreadTable::OfferPerf(ThreadState& thread, bool may_open_perf) {
  thread.was_offered_perf = true;
  if (sampling_->engine != Engine::kPerf || !thread.clock.has_timer()) return;
  errno = 0;
  if (may_open_perf && thread.clock.AddPerf(thread.tid, sampling_->signal,
                                            sampling_->period_ns)) {
    return;
  }
  if (errno != ESRCH) ProcessCounts().Add(Count::kThreadsOnTimer);
}

}  // namespace tickwell
