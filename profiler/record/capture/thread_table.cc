#include "profiler/record/capture/thread_table.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "profiler/base/tables.h"
#include "profiler/record/capture/last_tick.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

using ThreadIds = Set<pid_t, "thread ids">;

constexpr int64_t kHandlerPatienceNs = 200 * kMillisecondNs;
constexpr size_t kOwnIndex = Index(ChannelId::kOwn);

constinit ThreadTable the_thread_table;

// Null if there are none, or if a walker is stuck: leaking is better than
// freeing what it stands on.
SampleBuffers* TakeBuffers(ThreadState& thread, ChannelId id) {
  SampleBuffers* buffers = thread.tap(id).buffers.exchange(nullptr);
  if (buffers == nullptr || !thread.is_busy) return buffers;
  const int64_t deadline_ns = NowNs() + kHandlerPatienceNs;
  while (thread.is_busy) {
    if (NowNs() > deadline_ns) return nullptr;
    sched_yield();
  }
  return buffers;
}

}  // namespace

ThreadTable& ThreadTable::Get() { return the_thread_table; }

ThreadState* ThreadTable::Register(unwind::AddressRange native_stack) {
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
  for (const ChannelId id : kChannelIds) Arm(*thread, id);
  return thread;
}

void ThreadTable::Unregister(ThreadState& thread) {
  thread.stacks.LeaveAll();
  const std::lock_guard lock(mutex_);
  ThreadRecord record = {thread.key};
  if (samplings_[0] || samplings_[1]) prctl(PR_GET_NAME, record.name);
  End(thread, record);
  SetCurrentThread(nullptr);
  // Otherwise a scan, which holds its perf event, would find it anew.
  if (!samplings_[kOwnIndex]) FreeThreadState(thread);
}

void ThreadTable::Configure(ChannelId id, const Sampling& sampling) {
  const std::lock_guard lock(mutex_);
  std::optional<Sampling>& current = samplings_[Index(id)];
  if (current == sampling) return;
  const bool same_clocks = current && current->engine == sampling.engine &&
                           current->signal == sampling.signal;
  current = sampling;
  Channel::Of(id).signal = sampling.signal;
  Channel::Of(id).overhead_percent = sampling.overhead_percent;
  ForEachThreadState([&](ThreadState& thread) {
    Tap& tap = thread.tap(id);
    if (same_clocks) {
      tap.clock.SetPeriods(sampling.periods);
      tap.clock.UpdatePerfPeriod();
    } else {
      tap.clock.Stop();
      tap.was_armed = tap.was_offered_perf = false;
      Arm(thread, id);
    }
  });
}

void ThreadTable::StopSampling(ChannelId id) {
  const std::lock_guard lock(mutex_);
  samplings_[Index(id)].reset();
  ForEachThreadState([&](ThreadState& thread) {
    Tap& tap = thread.tap(id);
    tap.clock.Stop();
    tap.was_armed = tap.was_offered_perf = false;
    const SampleBuffers::Owner buffers(TakeBuffers(thread, id));
    tap.skipped_ns = 0;
    if (thread.has_exited && id == ChannelId::kOwn) FreeThreadState(thread);
  });
  UnmapSpares(id);
}

bool ThreadTable::Scan(std::span<const pid_t> ours) {
  ThreadIds unknown;
  for (const pid_t tid : ListThreads()) unknown.insert(tid);
  for (const pid_t tid : ours) unknown.erase(tid);
  {
    const std::lock_guard lock(mutex_);
    ForEachThreadState([&](ThreadState& thread) {
      if (unknown.erase(thread.tid()) != 0 || ThreadExists(thread.tid()))
        return;
      NoteEndOfThread(&thread);
      if (!thread.has_exited) End(thread, {thread.key});
      thread.tap(ChannelId::kOwn).clock.Stop();
      FreeThreadState(thread);
      changed_ = true;
    });
  }
  // One at a time, so that a thread being born does not wait for them all.
  for (const pid_t tid : unknown) {
    const std::lock_guard lock(mutex_);
    ThreadState* thread = FindThread(tid) == nullptr ? Add(tid) : nullptr;
    if (thread == nullptr) continue;
    for (const ChannelId id : kChannelIds) Arm(*thread, id);
  }
  const std::lock_guard lock(mutex_);
  return std::exchange(changed_, false);
}

bool ThreadTable::AnyHostThreadRemains(std::span<const pid_t> ours,
                                       bool doubts_main) {
  const std::lock_guard lock(mutex_);
  bool any_is_registered = false;
  ForEachThreadState([&](const ThreadState& thread) {
    any_is_registered |= thread.is_registered && !thread.has_exited &&
                         !(doubts_main && thread.tid() == getpid());
  });
  if (any_is_registered) return true;
  ThreadIds gone;
  for (const pid_t tid : ours) gone.insert(tid);
  for (const pid_t tid : last_exited_) gone.insert(tid);
  ForEachThreadState([&](const ThreadState& thread) {
    if (thread.has_exited) gone.insert(thread.tid());
  });
  const std::vector<pid_t> listed = ListThreads();
  return listed.empty() || std::ranges::any_of(listed, [&](pid_t tid) {
           return !gone.contains(tid) &&
                  !(tid == getpid() && MainThreadHasEnded());
         });
}

std::vector<ListedThread> ThreadTable::List() {
  const std::lock_guard lock(mutex_);
  std::vector<ListedThread> list;
  ForEachThreadState([&](const ThreadState& thread) {
    if (!thread.has_exited) list.push_back({thread.key, &thread});
  });
  return list;
}

void ThreadTable::OfferPerf(bool may_open) {
  for (uint32_t slot = 0; slot < ThreadSlotLimit(); ++slot) {
    const std::lock_guard lock(mutex_);
    const std::optional<Sampling>& sampling = samplings_[kOwnIndex];
    if (!sampling || sampling->engine != Engine::kPerf) return;
    ThreadState* thread = ThreadInSlot(slot);
    if (thread == nullptr) continue;
    Tap& tap = thread->tap(ChannelId::kOwn);
    if (!tap.clock.has_timer() || std::exchange(tap.was_offered_perf, true))
      continue;
    errno = 0;
    if (may_open && tap.clock.AddPerf(thread->tid())) continue;
    if (errno != ESRCH)
      Channel::Of(ChannelId::kOwn).Add(Count::kThreadsOnTimer);
  }
}

void ThreadTable::DropPerf() {
  const std::lock_guard lock(mutex_);
  ForEachThreadState([](ThreadState& thread) {
    thread.tap(ChannelId::kOwn).clock.DropPerf();
    thread.tap(ChannelId::kOwn).was_offered_perf = false;
  });
}

void ThreadTable::KeepOnlyThisThreadAfterFork() {
  ForEachThreadState(
      [](const ThreadState& thread) { ListThreadAs(thread, 0); });
  ThreadState* self = CurrentThread();
  ForEachThreadState([self](ThreadState& thread) {
    for (Tap& tap : thread.taps) {
      tap.clock.Forget();
      tap.was_armed = tap.was_offered_perf = false;
      tap.skipped_ns = 0;
      const SampleBuffers::Owner buffers(tap.buffers.exchange(nullptr));
    }
    if (&thread != self) FreeThreadState(thread);
  });
  for (const ChannelId id : kChannelIds) UnmapSpares(id);
  samplings_ = {};
  last_exited_ = {};
  if (self == nullptr) return;
  self->key.tid = gettid();
  ListThreadAs(*self, self->tid());
}

ThreadState* ThreadTable::Add(pid_t tid) {
  ThreadState* thread = MakeThreadState(tid, ++last_serial_);
  if (thread != nullptr && tid == getpid()) thread->native_stack = MainStack();
  ++version_;
  changed_ = true;
  return thread;
}

void ThreadTable::Arm(ThreadState& thread, ChannelId id) {
  const std::optional<Sampling>& sampling = samplings_[Index(id)];
  Channel& channel = Channel::Of(id);
  Tap& tap = thread.tap(id);
  if (!sampling || thread.has_exited || channel.header() == nullptr ||
      std::exchange(tap.was_armed, true)) {
    return;
  }
  if (Spares& spares = spares_[Index(id)]; tap.buffers == nullptr) {
    tap.buffers = spares.count != 0
                      ? spares.buffers[--spares.count]
                      : SampleBuffers::Create(sampling->max_depth).release();
  }
  // The board's periods and the channel's signal may have changed.
  const preload::Board* board = channel.board();
  const bool armed =
      tap.buffers != nullptr &&
      (!sampling->engine ||
       tap.clock.StartTimer(thread.tid(), channel.signal,
                            board ? PeriodsOn(*board) : sampling->periods,
                            Index(id)));
  if (armed) {
    channel.Send(RecordKind::kThreadStart, ThreadRecord{thread.key});
  } else if (ThreadExists(thread.tid())) {
    channel.Add(Count::kThreadsUnsampled);
  }
}

void ThreadTable::End(ThreadState& thread, const ThreadRecord& record) {
  ListThreadAs(thread, 0);
  thread.has_exited = true;
  ++version_;
  last_exited_[++exit_count_ % last_exited_.size()] = thread.tid();
  for (const ChannelId id : kChannelIds) {
    Tap& tap = thread.tap(id);
    tap.clock.StopTimer();
    Recycle(tap.buffers.exchange(nullptr), id);
    if (tap.was_armed) Channel::Of(id).Send(RecordKind::kThreadEnd, record);
  }
}

void ThreadTable::Recycle(SampleBuffers* buffers, ChannelId id) {
  SampleBuffers::Owner owner(buffers);
  Spares& spares = spares_[Index(id)];
  if (buffers != nullptr && spares.count < spares.buffers.size()) {
    spares.buffers[spares.count++] = owner.release();
  }
}

void ThreadTable::UnmapSpares(ChannelId id) {
  for (Spares& spares = spares_[Index(id)]; spares.count != 0;) {
    const SampleBuffers::Owner owner(spares.buffers[--spares.count]);
  }
}

}  // namespace tickwell
