// CollectorThread runs a step again and again on a thread that the host hardly
// sees: every signal is blocked, and its descriptors are its own.
//
// Threads: one at a time calls Start and Join; any calls Sync.

#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/base/signal_safe.h"

namespace tickwell {

class CollectorThread {
 public:
  // Returns when to run again, on CLOCK_MONOTONIC, or nothing to end the
  // thread.
  using Step = std::function<std::optional<int64_t>(bool was_woken)>;

  // The thread's descriptor table starts with copies of `kept_fds`.
  Status Start(Step step, std::vector<int> kept_fds = {});
  // Returns once the kernel no longer counts the thread, if there is one. Its
  // step must have ended it.
  void Join();
  void ForgetAfterFork();

  // Adding to this futex and waking it has the thread take its next step now.
  std::atomic<uint32_t>& bell() { return wake_requests_; }
  // Waits for a step that starts after this call, or for the thread's end.
  SIGNAL_SAFE bool Sync(int64_t timeout_ns = INT64_MAX / 2);

  // Zero unless it is running.
  SIGNAL_SAFE pid_t tid() const { return tid_; }
  // For the step to ask.
  bool has_own_descriptors() const { return has_own_descriptors_; }

 private:
  void Run();

  Step step_;
  std::optional<pthread_t> thread_;
  std::atomic<pid_t> tid_ = 0;
  std::atomic<bool> is_running_ = false;
  pid_t last_tid_ = 0;
  std::vector<int> kept_fds_;
  std::atomic<uint32_t> wake_requests_ = 0;
  std::atomic<uint32_t> answered_ = 0;
  bool has_own_descriptors_ = false;
};

}  // namespace tickwell
