#include "profiler/model/sum_samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace tickwell {
namespace {

using ThreadKey = std::tuple<uint64_t, uint64_t, std::string, std::string>;
using ThreadRows = Map<ThreadKey, size_t, "threads by identity">;

ThreadKey KeyOf(const Thread& thread) {
  return {thread.pid, thread.tid, thread.name, thread.process_name};
}

class SampleSums {
 public:
  void Add(const Thread& thread) {
    const size_t index = FindOrAddThread(thread);
    const Samples& from = thread.samples;
    Samples& to = threads_[index].samples;
    to.weights.resize(from.weights.size());
    for (size_t row = 0; row < from.size(); ++row) {
      const size_t sum = RowWithRoom(index, from, row);
      to.ticks[sum] += from.ticks[row];
      for (size_t type = 0; type < from.weights.size(); ++type) {
        to.weights[type][sum] += from.weights[type][row];
      }
    }
  }

  bool has_pooled() const { return has_pooled_; }
  std::vector<Thread> TakeThreads() { return std::move(threads_); }

 private:
  size_t FindOrAddThread(const Thread& thread) {
    Thread identity = {thread.name, thread.tid, thread.pid,
                       thread.process_name};
    if (threads_.size() >= kMaxSummedThreads &&
        !thread_rows_.contains(KeyOf(identity))) {
      has_pooled_ |= identity.tid != 0;
      identity.tid = identity.pid = 0;
    }
    const auto [slot, is_new] =
        thread_rows_.try_emplace(KeyOf(identity), threads_.size());
    if (is_new) threads_.push_back(std::move(identity));
    return slot->second;
  }

  // A row whose count of ticks is full is followed by another.
  size_t RowWithRoom(size_t thread, const Samples& from, size_t row) {
    Samples& to = threads_[thread].samples;
    const Sample sample = {.stack = from.stacks[row],
                           .ticks = 0,
                           .vm_state = from.vm_states[row],
                           .labels = from.labels[row]};
    const auto [slot, is_new] = rows_.try_emplace(
        RowKey{thread, sample.stack, sample.vm_state, sample.labels}, 0);
    if (is_new || to.ticks[slot->second] > UINT32_MAX - from.ticks[row]) {
      slot->second = to.size();
      to.Append(sample, std::vector<double>(to.weights.size()));
    }
    return slot->second;
  }

  using RowKey = std::tuple<uint32_t, StackId, StringId, LabelSetId>;

  std::vector<Thread> threads_;
  ThreadRows thread_rows_;
  Map<RowKey, uint32_t, "summed samples"> rows_;
  bool has_pooled_ = false;
};

template <typename T>
void MoveToEnd(std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), from.begin(), from.end());
  from = std::vector<T>();
}

void MoveRows(Thread& from, Thread& to) {
  MoveToEnd(from.samples.stacks, to.samples.stacks);
  MoveToEnd(from.samples.times_ns, to.samples.times_ns);
  MoveToEnd(from.samples.ticks, to.samples.ticks);
  MoveToEnd(from.samples.vm_states, to.samples.vm_states);
  MoveToEnd(from.samples.labels, to.samples.labels);
  for (size_t type = 0; type < from.samples.weights.size(); ++type) {
    MoveToEnd(from.samples.weights[type], to.samples.weights[type]);
  }
  MoveToEnd(from.markers, to.markers);
}

}  // namespace

void SumSamples(Profile& profile) {
  SampleSums sums;
  for (Thread& thread : profile.threads) sums.Add(std::exchange(thread, {}));
  profile.threads = sums.TakeThreads();
  if (!sums.has_pooled()) return;
  std::vector<std::string>& warnings = profile.recording.warnings;
  const std::string warning = fmt::format(
      "threads after the first {} are pooled by name", kMaxSummedThreads);
  if (std::count(warnings.begin(), warnings.end(), warning) == 0) {
    warnings.push_back(warning);
  }
}

void JoinContinuedThreads(Profile& profile) {
  std::vector<Thread>& threads = profile.threads;
  std::vector<std::pair<int64_t, size_t>> starts;
  for (size_t row = 0; row < threads.size(); ++row) {
    const std::vector<int64_t>& times = threads[row].samples.times_ns;
    if (threads[row].tid != 0 && !times.empty()) {
      starts.emplace_back(times.front(), row);
    }
  }
  std::sort(starts.begin(), starts.end());

  ThreadRows earliest;
  std::vector<bool> is_joined(threads.size());
  for (const auto& [start_ns, row] : starts) {
    const size_t first =
        earliest.try_emplace(KeyOf(threads[row]), row).first->second;
    if (first == row || start_ns <= threads[first].samples.times_ns.back()) {
      continue;
    }
    MoveRows(threads[row], threads[first]);
    is_joined[row] = true;
  }
  std::vector<Thread> kept;
  for (size_t row = 0; row < threads.size(); ++row) {
    if (!is_joined[row]) kept.push_back(std::move(threads[row]));
  }
  threads = std::move(kept);
}

}  // namespace tickwell
