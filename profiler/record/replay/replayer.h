// Replayer applies one process's records to its running sessions, in the order
// in which they were written. So a reused address or id resolves to what was
// there at the tick. It knows nothing of clocks, signals, locks or files.
//
// Threads: one at a time.

#pragma once

#include <vector>

#include "profiler/record/replay/label_book.h"
#include "profiler/record/replay/safepoint_queue.h"
#include "profiler/record/replay/task_book.h"
#include "profiler/record/replay/thread_book.h"
#include "profiler/record/stream/ring_reader.h"
#include "profiler/record/stream/stream.h"
#include "profiler/record/tree/session.h"

namespace tickwell {

class Replayer {
 public:
  explicit Replayer(HostAccess& host = HostAccess::None());

  // The replayer must outlive it.
  std::unique_ptr<Session> MakeSession(SessionOptions options);
  void AddSession(Session* session);
  void RemoveSession(Session* session) { std::erase(sessions_, session); }
  // For all sessions together.
  void LimitMemory(size_t bytes) { memory_limit_bytes_ = bytes; }

  // Goes on with the reader's round. Damage and lack of memory are counted, and
  // nothing is thrown. Returns the number of records.
  size_t Replay(RingReader& reader);
  void Apply(Event event);
  // Drops, and counts, the ticks taken up to then that have yet to be read.
  void DistrustTicksUntil(int64_t time_ns) { distrusted_until_ns_ = time_ns; }
  // After a round: hands the sessions the counts, and ticks that have waited
  // too long for a safepoint. `is_final` releases all of those, and reads
  // names.
  void Settle(SharedCounts& counts, bool is_final = false);
  // Hands the sessions the time of the tasks that are still suspended. Settle
  // does so only now and then.
  void PayTasksUntil(int64_t time_ns);
  // For when the process has stopped reporting them.
  void ForgetTasks() { tasks_.Clear(); }
  // For when the last session has gone.
  void ForgetTicks();

  // Gives the events that would bring an empty replayer to this state.
  void Repeat(EventSink sink) const;

  CodeRegistry& registry() { return registry_; }
  // The weight of all the clock ticks that sessions have been given.
  int64_t sampled_cpu_ns() const { return sampled_cpu_ns_; }

 private:
  // Returns false for damage.
  bool Apply(const RingRecord& record);
  bool ApplyModule(std::span<const std::byte> payload);
  bool ApplyTask(std::span<const std::byte> payload);
  void EndThread(const ThreadRecord& record);
  void ApplyTick(Tick tick);
  void ApplyOne(VmId vm, CodeEvent& event);
  void ApplyOne(VmId vm, DefineVmState& event);
  void ApplyOne(VmId vm, SetLabel& event);
  void ApplyOne(VmId vm, NameThread& event);
  void ApplyOne(VmId vm, const AddMarker& event);
  void ApplyOne(VmId vm, const FreeBlock& event);
  void ApplyOne(VmId vm, const AddWarning& event);
  void ApplyOne(VmId vm, const LogCode& event);
  void ApplyOne(VmId vm, const DeoptimizeCode& event);
  void DropOwnLeaves(Tick& tick) const;
  void AddTick(const Tick& tick);
  void AddToSessions(Tick tick);
  // `rows` is the most that the last piece of work can have added.
  void CheckMemoryAfter(size_t rows);

  HostAccess& host_;
  Counts counts_;
  CodeRegistry registry_;
  SafepointQueue safepoints_;
  LabelBook labels_;
  ThreadBook threads_;
  TaskBook tasks_;
  VmStateNames vm_states_;
  std::vector<Session*> sessions_;
  size_t memory_limit_bytes_ = SIZE_MAX;
  size_t rows_since_check_ = 0;
  int64_t distrusted_until_ns_ = -1;
  int64_t sampled_cpu_ns_ = 0;
  int64_t next_task_payment_ns_ = 0;
};

}  // namespace tickwell
