// ThreadTable knows the host's threads, and keeps their clocks and buffers in
// step with what the running profiles ask for.
//
// Threads: any calls the first group, for itself. One at a time, the collector,
// calls the second; the states that it lists stay valid until it frees them.

#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "profiler/record/thread_state.h"

namespace tickwell {

struct Sampling {
  std::optional<Engine> engine;  // None if all profiles are manual.
  int signal = 0;
  int64_t period_ns = 0;
  uint32_t max_depth = 0;
  uint32_t overhead_percent = 0;
  uint32_t memory_limit_mb = 0;
  uint32_t allocation_interval = 0;

  bool operator==(const Sampling&) const = default;
};

class ThreadTable {
 public:
  // Null if there are too many threads.
  ThreadState* Register();
  void SetName(ThreadState& thread, std::string name);
  void Unregister(ThreadState& thread);
  // Whether any thread but `collector` has yet to exit.
  bool AnyHostThreadRemains(pid_t collector);

  // `sampling` may change only in its engine and period until StopSampling.
  void Configure(const Sampling& sampling);
  // Starts sampling new threads, and returns those that have ended.
  std::vector<ThreadState*> Scan(pid_t collector, bool may_open_perf);
  void Free(const std::vector<ThreadState*>& ended);
  void StopSampling();
  std::vector<ThreadState*> List();
  // Whether threads have come or gone since the last call.
  bool TakeChanged();
  // Updates thread.identity.name, and returns whether it changed.
  bool RefreshName(ThreadState& thread);

  std::mutex& mutex_for_fork() { return mutex_; }
  void ForgetClocksAfterFork();
  void KeepOnlyThisThreadAfterFork();

 private:
  ThreadState* Add(pid_t tid);
  void Arm(ThreadState& thread);
  void OfferPerf(ThreadState& thread, bool may_open_perf);
  template <typename Predicate>
  void Erase(Predicate should_erase);

  std::mutex mutex_;
  std::vector<std::unique_ptr<ThreadState>> threads_;
  std::optional<Sampling> sampling_;
  uint64_t last_serial_ = 0;
  bool changed_ = false;
};

}  // namespace tickwell
