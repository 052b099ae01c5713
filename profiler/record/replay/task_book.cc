#include "profiler/record/replay/task_book.h"

#include <algorithm>
#include <utility>

#include "profiler/record/tree/defaults.h"

namespace tickwell {
namespace {

constexpr size_t kMaxTasks = 1 << 20;
// Of tasks that await one another, or that run inside one another.
constexpr size_t kMaxTaskNesting = 256;
// Of shorter waits, a fair share is kept with this weight.
constexpr int64_t kShortestTaskWaitNs = kMillisecondNs;

}  // namespace

void TaskBook::Apply(const TaskRecord& record) {
  switch (record.change) {
    case TaskRecord::Change::kResume:
      return Resume(record);
    case TaskRecord::Change::kAwait:
      return Await(record);
    case TaskRecord::Change::kEnd:
      return End(record.task, record.time_ns);
  }
}

void TaskBook::Suspend(const Tick& tick) {
  const TickHeader& header = tick.header;
  Task* task = FindOrAdd(header.subject, header.thread, header.time_ns);
  if (task == nullptr) return;
  Stop(header.subject, *task, header.time_ns);
  task->has_started = true;
  task->frames.assign(tick.frames.begin(), tick.frames.end());
  task->label_owners.assign(tick.label_owners.begin(), tick.label_owners.end());
}

void TaskBook::Resume(const TaskRecord& record) {
  Task* task = FindOrAdd(record.task, record.thread, record.time_ns);
  if (task == nullptr) return;
  Stop(record.task, *task, record.time_ns);
  task->runner = RunnerOf(record.thread);
  Runner& runner = *task->runner;
  EndRun(runner, record.time_ns);
  if (runner.running.size() < kMaxTaskNesting)
    runner.running.push_back(record.task);
  task->is_running = task->has_started = true;
}

void TaskBook::Await(const TaskRecord& record) {
  Task* task = Find(record.task);
  if (task == nullptr || task->is_running) return;
  size_t depth = 0;
  const Task* known = Find(record.other);
  for (const Task* above = task; above != nullptr; above = above->awaiter) {
    if (above == known || ++depth == kMaxTaskNesting) return;
  }
  Task* other = FindOrAdd(record.other, record.thread, record.time_ns);
  if (other == nullptr || other->awaiter != nullptr) return;
  PayWait(*task, record.time_ns);
  PayWaitsUnder(*other, record.time_ns);
  task->awaited.insert(record.other);
  other->awaiter = task;
}

void TaskBook::End(uint64_t id, int64_t time_ns) {
  Task* task = Find(id);
  if (task == nullptr) return;
  Stop(id, *task, time_ns);
  if (Task* awaiter = task->awaiter) {
    PayWait(*awaiter, time_ns);
    awaiter->awaited.erase(id);
  }
  tasks_.erase(id);
}

void TaskBook::Stop(uint64_t id, Task& task, int64_t time_ns) {
  PayWaitsUnder(task, time_ns);
  if (std::exchange(task.is_running, false)) {
    EndRun(*task.runner, time_ns);
    std::erase(task.runner->running, id);
  }
  for (const uint64_t other_id : task.awaited) {
    Task& other = *Find(other_id);
    other.awaiter = nullptr;
    if (!other.has_started && other.awaited.empty()) tasks_.erase(other_id);
  }
  task.awaited = {};
}

void TaskBook::EndThread(uint64_t serial) {
  const auto found = runners_.find(serial);
  if (found == runners_.end()) return;
  // Its suspended tasks may go on elsewhere.
  found->second->key.serial |= ThreadKey::kStrangerBit;
  runners_.erase(found);
}

void TaskBook::PayUntil(int64_t time_ns) {
  for (auto& [id, task] : tasks_) PayWait(*task, time_ns);
}

void TaskBook::StartAt(int64_t time_ns, int64_t period_ns) {
  period_ns_ = period_ns;
  for (auto& [id, task] : tasks_)
    task->paid_until_ns = std::max(task->paid_until_ns, time_ns);
  for (auto& [serial, runner] : runners_)
    runner->paid_until_ns = std::max(runner->paid_until_ns, time_ns);
}

void TaskBook::Clear() {
  tasks_ = {};
  runners_ = {};
}

TaskBook::Task* TaskBook::Find(uint64_t id) {
  const auto found = tasks_.find(id);
  return found != tasks_.end() ? found->second.get() : nullptr;
}

TaskBook::Task* TaskBook::FindOrAdd(uint64_t id, ThreadKey thread,
                                    int64_t time_ns) {
  if (Task* known = Find(id)) return known;
  if (tasks_.size() == kMaxTasks) {
    ++counts_[Count::kEventsDropped];
    return nullptr;
  }
  auto task = std::make_unique<Task>();
  task->runner = RunnerOf(thread);
  task->paid_until_ns = time_ns;
  return tasks_.try_emplace(id, std::move(task)).first->second.get();
}

const std::shared_ptr<TaskBook::Runner>& TaskBook::RunnerOf(ThreadKey thread) {
  const auto found = runners_.find(thread.serial);
  if (found != runners_.end()) return found->second;
  auto runner = std::make_shared<Runner>(
      Runner{.key = thread, .unpaid_waiting_ns = kShortestTaskWaitNs / 2});
  return runners_.try_emplace(thread.serial, std::move(runner)).first->second;
}

void TaskBook::PayWait(Task& task, int64_t time_ns) {
  if (time_ns <= task.paid_until_ns) return;
  int64_t weight_ns = time_ns - std::exchange(task.paid_until_ns, time_ns);
  if (task.is_running || !task.awaited.empty()) return;
  if (weight_ns < kShortestTaskWaitNs) {
    int64_t& unpaid_ns = task.runner->unpaid_waiting_ns;
    if ((unpaid_ns += weight_ns) < kShortestTaskWaitNs) return;
    unpaid_ns -= weight_ns = kShortestTaskWaitNs;
  }
  Emit(task, {.header = {.time_ns = time_ns,
                         .weight_ns = weight_ns,
                         .thread = task.runner->key,
                         .wait = Wait::kAwait},
              .frames = task.frames,
              .label_owners = task.label_owners});
}

// For when the stacks above those waits are about to change.
void TaskBook::PayWaitsUnder(Task& task, int64_t time_ns) {
  PayWait(task, time_ns);
  std::vector<uint64_t> unpaid(task.awaited.begin(), task.awaited.end());
  while (!unpaid.empty()) {
    Task& next = *Find(unpaid.back());
    unpaid.pop_back();
    PayWait(next, time_ns);
    unpaid.insert(unpaid.end(), next.awaited.begin(), next.awaited.end());
  }
}

// How long tasks have run is known exactly, and ticks only say where.
void TaskBook::PayRunning(Tick tick) {
  const auto found = runners_.find(tick.header.thread.serial);
  if (found == runners_.end()) return;
  Runner& runner = *found->second;
  TickHeader& header = tick.header;
  if (runner.running.empty() || header.time_ns <= runner.paid_until_ns) return;
  const Task& task = *Find(runner.running.back());
  header.weight_ns =
      header.time_ns - std::exchange(runner.paid_until_ns, header.time_ns);
  tick.frames = OwnPart(task, tick.frames);
  runner.sighting = header;
  runner.sighted_frames.assign(tick.frames.begin(), tick.frames.end());
  runner.sighted_label_owners.assign(tick.label_owners.begin(),
                                     tick.label_owners.end());
  Emit(task, tick);
}

// The rest of a run goes to where it was last seen. Short runs that no tick has
// seen go to the next short one that is seen, and a long one to its function.
void TaskBook::EndRun(Runner& runner, int64_t time_ns) {
  const bool is_short =
      time_ns - std::exchange(runner.run_start_ns, time_ns) < 2 * period_ns_;
  const std::optional<TickHeader> sighting =
      std::exchange(runner.sighting, std::nullopt);
  int64_t weight_ns = std::max<int64_t>(0, time_ns - runner.paid_until_ns);
  runner.paid_until_ns += weight_ns;
  if (runner.running.empty()) return;
  if (is_short) weight_ns += std::exchange(runner.unpaid_short_runs_ns, 0);
  if (weight_ns == 0) return;
  if (is_short && !sighting) {
    runner.unpaid_short_runs_ns = weight_ns;
    return;
  }
  const Task& task = *Find(runner.running.back());
  Tick tick = {
      .header = sighting.value_or(TickHeader{.thread = runner.key}),
      .frames = sighting
                    ? runner.sighted_frames
                    : std::span(task.frames).last(task.frames.empty() ? 0 : 1),
      .label_owners =
          sighting ? runner.sighted_label_owners : task.label_owners};
  tick.header.time_ns = time_ns;
  tick.header.weight_ns = weight_ns;
  Emit(task, tick);
}

// Without the frames of the loop that runs it. One function may have several
// ids, so their entries are compared.
std::span<const RawFrame> TaskBook::OwnPart(const Task& task,
                                            std::span<const RawFrame> frames) {
  const auto entry_of = [this](const RawFrame& frame) {
    const InternedEntry* entry =
        frame.is_script() ? registry_.FindFunction(frame.vm, frame.value)
                          : nullptr;
    return entry != nullptr ? std::optional(entry->serial) : std::nullopt;
  };
  const auto root =
      task.frames.empty() ? std::nullopt : entry_of(task.frames.back());
  for (size_t count = frames.size(); root && count != 0; --count) {
    if (entry_of(frames[count - 1]) == root) return frames.first(count);
  }
  return frames;
}

void TaskBook::Emit(const Task& task, Tick tick) {
  frames_.assign(tick.frames.begin(), tick.frames.end());
  size_t depth = 0;
  for (const Task* above = task.awaiter; above != nullptr;
       above = above->awaiter) {
    if (frames_.size() >= kDefaultMaxDepth || ++depth == kMaxTaskNesting) {
      ++counts_[Count::kTruncated];
      frames_.push_back(RemarkFrame(Remark::kTruncated, 0).raw);
      break;
    }
    frames_.insert(frames_.end(), above->frames.begin(), above->frames.end());
  }
  tick.header.source = TickSource::kTask;
  tick.frames = frames_;
  on_tick_(tick);
}

}  // namespace tickwell
