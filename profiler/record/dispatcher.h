// Dispatcher empties the rings and the event queue into the running sessions,
// in the order in which things happened. So a reused address or id resolves to
// what was there at the tick.
//
// Threads: one at a time.

#pragma once

#include <cstdint>
#include <vector>

#include "profiler/record/code_registry.h"
#include "profiler/record/event_queue.h"
#include "profiler/record/safepoint_queue.h"
#include "profiler/record/session.h"
#include "profiler/record/thread_table.h"

namespace tickwell {

class Dispatcher {
 public:
  Dispatcher(CodeRegistry& registry, ThreadTable& threads, EventQueue& events);

  void AddSession(Session* session) { sessions_.push_back(session); }
  void RemoveSession(Session* session) { std::erase(sessions_, session); }
  const std::vector<Session*>& sessions() const { return sessions_; }

  // For all sessions together.
  void LimitMemory(size_t bytes) { memory_limit_bytes_ = bytes; }
  LabelBook& labels() { return labels_; }

  // `is_final` also releases ticks that wait for a safepoint, and reads names.
  void Drain(bool is_final = false);
  // For when the last session has gone.
  void DropWaitingTicks() { safepoints_.GiveUpBefore(INT64_MAX); }
  // For a thread that has ended, after the drain that emptied its ring.
  void ForgetThread(ThreadState& thread);
  // The thread's name is read from the system less and less often.
  const ThreadIdentity& Identify(ThreadState& thread, int64_t now_ns);

 private:
  // Returns the time of the earliest tick that is left.
  int64_t DrainRings(const std::vector<ThreadState*>& threads,
                     int64_t until_ns);
  void Dispatch(ThreadState& thread, const Tick& tick, uint32_t max_depth);
  void Apply(Event& event, const std::vector<ThreadState*>& threads);
  const ThreadIdentity& IdentifyById(uint64_t tid,
                                     const std::vector<ThreadState*>& threads,
                                     int64_t now_ns);
  void Record(const ThreadIdentity& thread, Tick tick);
  // `rows` is the most that the last piece of work can have added.
  void CheckMemoryAfter(size_t rows);
  void RefreshName(ThreadState& thread);
  void CollectCounts(const std::vector<ThreadState*>& threads);

  CodeRegistry& registry_;
  ThreadTable& threads_;
  EventQueue& events_;
  SafepointQueue safepoints_;
  LabelBook labels_;
  std::vector<Session*> sessions_;
  ThreadIdentity stranger_;
  size_t memory_limit_bytes_ = SIZE_MAX;
  size_t rows_since_check_ = 0;
  // Events up to here were applied without the ticks before them, whose ids may
  // now mean something else, or point to freed memory.
  int64_t overtaken_until_ns_ = 0;
};

}  // namespace tickwell
