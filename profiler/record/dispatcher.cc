#include "profiler/record/dispatcher.h"

#include <algorithm>

namespace tickwell {
namespace {

constexpr int64_t kSafepointPatienceNs = 2 * kSecondNs;
constexpr int64_t kFirstNameCheckNs = 10 * kMillisecondNs;
constexpr int64_t kLastNameCheckNs = 2 * kSecondNs;
constexpr size_t kRowsBetweenMemoryChecks = 512;
// Marks the serial of a thread known only by a number that a runtime gave.
constexpr uint64_t kHandedThreadBit = uint64_t{1} << 63;

template <typename Work>
void CountingOutOfMemory(Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    ProcessCounts().Add(Count::kOutOfMemory);
  }
}

}  // namespace

Dispatcher::Dispatcher(CodeRegistry& registry, ThreadTable& threads,
                       EventQueue& events)
    : registry_(registry),
      threads_(threads),
      events_(events),
      safepoints_(registry,
                  [this](const ThreadIdentity& thread, const Tick& tick) {
                    Record(thread, tick);
                  }) {}

void Dispatcher::Drain(bool is_final) {
  EventQueue::Batch batch = events_.Take();
  std::vector<ThreadState*> threads;
  try {
    threads = threads_.List();
  } catch (const std::bad_alloc&) {
    ProcessCounts().Add(Count::kOutOfMemory);
    overtaken_until_ns_ = batch.until_ns;
  }

  int64_t next_tick_ns = 0;
  for (Event& event : batch.events) {
    if (next_tick_ns <= event.time_ns) {
      next_tick_ns = DrainRings(threads, event.time_ns);
    }
    CountingOutOfMemory([&] { Apply(event, threads); });
  }
  DrainRings(threads, batch.until_ns);
  safepoints_.GiveUpBefore(is_final ? INT64_MAX
                                    : batch.until_ns - kSafepointPatienceNs);
  for (ThreadState* thread : threads) {
    const bool was_sampled = thread->next_name_check_ns != 0;
    if (was_sampled && (is_final || thread->name_changed)) RefreshName(*thread);
  }
  CountingOutOfMemory([&] { CheckMemoryAfter(kRowsBetweenMemoryChecks); });
  CollectCounts(threads);
}

void Dispatcher::ForgetThread(ThreadState& thread) {
  safepoints_.GiveUpOn(thread.identity);
  for (Session* session : sessions_) {
    session->ForgetThread(thread.identity.serial);
  }
}

const ThreadIdentity& Dispatcher::Identify(ThreadState& thread,
                                           int64_t now_ns) {
  if (now_ns >= thread.next_name_check_ns) {
    thread.name_check_gap_ns = std::clamp(2 * thread.name_check_gap_ns,
                                          kFirstNameCheckNs, kLastNameCheckNs);
    thread.next_name_check_ns = NowNs() + thread.name_check_gap_ns;
    RefreshName(thread);
  }
  return thread.identity;
}

int64_t Dispatcher::DrainRings(const std::vector<ThreadState*>& threads,
                               int64_t until_ns) {
  int64_t next_ns = INT64_MAX;
  for (ThreadState* thread : threads) {
    SampleBuffers* buffers = thread->buffers;
    if (buffers == nullptr) continue;
    while (const std::optional<Tick> tick = buffers->ring.Peek()) {
      if (tick->header.time_ns > until_ns) {
        next_ns = std::min(next_ns, tick->header.time_ns);
        break;
      }
      if (tick->header.time_ns <= overtaken_until_ns_) {
        ProcessCounts().Add(Count::kOutOfMemory);
      } else {
        CountingOutOfMemory(
            [&] { Dispatch(*thread, *tick, buffers->max_depth); });
      }
      buffers->ring.Pop();
    }
  }
  return next_ns;
}

void Dispatcher::Dispatch(ThreadState& thread, const Tick& tick,
                          uint32_t max_depth) {
  registry_.ReadNotes(tick.notes);
  const ThreadIdentity& identity = Identify(thread, tick.header.time_ns);
  if (tick.header.source == TickSource::kSafepoint) {
    safepoints_.Complete(tick, max_depth);
  } else if (tick.header.safepoint_stack != 0) {
    safepoints_.Hold(identity, tick);
  } else {
    Record(identity, tick);
  }
}

void Dispatcher::Apply(Event& event, const std::vector<ThreadState*>& threads) {
  if (auto* code_event = std::get_if<CodeEvent>(&event.what)) {
    return registry_.Apply(event.vm, std::move(*code_event));
  }
  if (auto* change = std::get_if<SetLabel>(&event.what)) {
    return labels_.Apply(std::move(*change));
  }
  if (const auto* freed = std::get_if<FreeBlock>(&event.what)) {
    for (Session* session : sessions_) session->FreeBlock(freed->serial);
    return;
  }
  if (const auto* marker = std::get_if<AddMarker>(&event.what)) {
    const ThreadIdentity& thread =
        IdentifyById(marker->tid, threads, event.time_ns);
    for (Session* session : sessions_) {
      session->AddMarker(thread, marker->name, marker->detail, marker->start_ns,
                         event.time_ns);
    }
    return CheckMemoryAfter(1);
  }
  HandedTick& handed = std::get<HandedTick>(event.what);
  handed.header.time_ns = event.time_ns;
  ProcessCounts().Add(Count::kTicks);
  Record(IdentifyById(handed.tid, threads, event.time_ns),
         {handed.header, handed.frames});
}

const ThreadIdentity& Dispatcher::IdentifyById(
    uint64_t tid, const std::vector<ThreadState*>& threads, int64_t now_ns) {
  for (ThreadState* thread : threads) {
    if (thread->identity.tid == tid) return Identify(*thread, now_ns);
  }
  return stranger_ = {tid | kHandedThreadBit, tid,
                      fmt::format("thread {}", tid)};
}

void Dispatcher::Record(const ThreadIdentity& thread, Tick tick) {
  tick.labels = labels_.Find(tick.label_owners, thread.serial);
  for (Session* session : sessions_) session->AddTick(thread, tick);
  CheckMemoryAfter(1 + tick.frames.size());
}

void Dispatcher::CheckMemoryAfter(size_t rows) {
  if ((rows_since_check_ += rows) < kRowsBetweenMemoryChecks) return;
  rows_since_check_ = 0;
  while (true) {
    size_t total_bytes = 0;
    size_t largest_bytes = 0;
    Session* largest = nullptr;
    for (Session* session : sessions_) {
      const size_t bytes = session->EstimateBytes();
      total_bytes += bytes;
      if (session->can_shrink() && bytes >= largest_bytes) {
        largest = session;
        largest_bytes = bytes;
      }
    }
    if (total_bytes <= memory_limit_bytes_ || largest == nullptr) return;
    largest->Shrink();
  }
}

void Dispatcher::RefreshName(ThreadState& thread) {
  CountingOutOfMemory([&] {
    if (!threads_.RefreshName(thread)) return;
    for (Session* session : sessions_) session->Rename(thread.identity);
  });
}

void Dispatcher::CollectCounts(const std::vector<ThreadState*>& threads) {
  Counts counts;
  ProcessCounts().MoveInto(counts);
  for (ThreadState* thread : threads) thread->counts.MoveInto(counts);
  for (Session* session : sessions_) session->AddCounts(counts);
}

}  // namespace tickwell
