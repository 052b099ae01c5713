// TaskBook follows a process's tasks, and turns their time into ticks.
//
// A suspended task is paid at the stack that it was suspended with, and a
// running one at the stacks that its thread is sampled with. Both go under the
// stacks of the tasks that await it. A task that awaits others is not paid
// itself, or its callers would count that time twice.
//
// Threads: one at a time.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/record/code/code_registry.h"
#include "profiler/record/stream/stream.h"

namespace tickwell {

class TaskBook {
 public:
  using OnTick = std::function<void(const Tick&)>;

  TaskBook(CodeRegistry& registry, Counts& counts, OnTick on_tick)
      : registry_(registry), counts_(counts), on_tick_(std::move(on_tick)) {}

  void Apply(const TaskRecord& record);
  void Suspend(const Tick& tick);
  // For each tick that says where a thread is.
  void Sight(const Tick& tick) {
    if (!runners_.empty()) PayRunning(tick);
  }
  void EndThread(uint64_t serial);

  // Pays the waits that are still going on.
  void PayUntil(int64_t time_ns);
  // Drops the time that is unpaid, for a profile that starts then.
  void StartAt(int64_t time_ns, int64_t period_ns);
  void Clear();

 private:
  // A thread that has run tasks.
  struct Runner {
    ThreadKey key;
    std::vector<uint64_t> running;  // The innermost is last.
    // Of the innermost's present run.
    int64_t run_start_ns = 0;
    int64_t paid_until_ns = 0;
    std::optional<TickHeader> sighting;
    std::vector<RawFrame> sighted_frames;
    std::vector<LabelOwner> sighted_label_owners;

    int64_t unpaid_short_runs_ns = 0;
    int64_t unpaid_waiting_ns = 0;
  };
  struct Task {
    std::shared_ptr<Runner> runner;  // Its latest.
    std::vector<RawFrame> frames;    // As it was last suspended; leaf first.
    std::vector<LabelOwner> label_owners;
    Task* awaiter = nullptr;
    Set<uint64_t, "awaited tasks"> awaited;
    int64_t paid_until_ns = 0;
    bool is_running = false;
    bool has_started = false;  // Else it is known only for being awaited.
  };

  Task* Find(uint64_t id);
  // Null if there are too many.
  Task* FindOrAdd(uint64_t id, ThreadKey thread, int64_t time_ns);
  const std::shared_ptr<Runner>& RunnerOf(ThreadKey thread);

  void Resume(const TaskRecord& record);
  void Await(const TaskRecord& record);
  void End(uint64_t id, int64_t time_ns);
  // Ends its run or its wait.
  void Stop(uint64_t id, Task& task, int64_t time_ns);

  void PayWait(Task& task, int64_t time_ns);
  void PayWaitsUnder(Task& task, int64_t time_ns);
  void PayRunning(Tick tick);
  // For when the innermost running task is about to change.
  void EndRun(Runner& runner, int64_t time_ns);
  std::span<const RawFrame> OwnPart(const Task& task,
                                    std::span<const RawFrame> frames);
  void Emit(const Task& task, Tick tick);

  CodeRegistry& registry_;
  Counts& counts_;
  OnTick on_tick_;
  Map<uint64_t, std::unique_ptr<Task>, "tasks"> tasks_;
  Map<uint64_t, std::shared_ptr<Runner>, "threads with tasks"> runners_;
  std::vector<RawFrame> frames_;
  int64_t period_ns_ = 0;
};

}  // namespace tickwell
