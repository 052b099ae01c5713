// OutsideSampler samples other processes, and puts nothing into them. It has a
// reader on each processor for perf's samples, and one thread that polls.
//
// Threads: one calls it, besides its own.
#pragma once

#include <thread>

#include "profiler/record/outside/perf_rings.h"
#include "profiler/record/outside/thread_poller.h"

namespace tickwell {

struct OutsideOptions {
  enum class Running {
    kByPerf,
    kByPolling,  // Script frames only, and with a bias.
    kNotAtAll,   // The targets sample those threads themselves.
  };

  Running running = Running::kByPerf;
  int64_t period_ns = 0;
  uint32_t max_depth = 0;
  bool reads_blocked = false;
  // With kAll, each descendant becomes a target when it is first sampled.
  PerfRings::Heirs heirs = PerfRings::Heirs::kThreads;
  bool wants_one_tick_each = false;
  std::span<const adapter::RuntimeFinder> finders;
};

class OutsideSampler {
 public:
  static Result<std::unique_ptr<OutsideSampler>> Create(
      const OutsideOptions& options);

  OutsideSampler(const OutsideOptions& options,
                 std::unique_ptr<PerfRings> rings);
  ~OutsideSampler() { Stop(); }

  // Before the calling thread forks a command.
  Status WatchOwnChildren();
  // After any such fork.
  void Start();

  // Makes it a target, unless it is one.
  Result<std::shared_ptr<Target>> Find(pid_t pid);
  // Has perf sample the threads that it has now, and their heirs.
  Status Watch(const Target& target);
  Status WatchThread(const Target& target, pid_t tid);
  // For a process that has a capture of its own. Null if it cannot be read.
  std::shared_ptr<Target> Join(pid_t pid, const TargetStream& stream);
  void Remove(const Target& target);

  // Those that Find has made since the last call, oldest first.
  std::vector<std::shared_ptr<Target>> TakeNewTargets();
  // Of no one target.
  SharedCounts& counts() { return counts_; }

  // While it is off, the targets pay nothing.
  void SetOn(bool is_on);
  // Nothing more is written once this returns.
  void Stop();

 private:
  struct Entry {
    std::shared_ptr<Target> target;
    ThreadPoller poller;
    std::atomic<bool> has_new_modules = false;
  };

  std::shared_ptr<Entry> Known(pid_t pid);
  std::shared_ptr<Entry> Add(const std::shared_ptr<Target>& target);
  std::shared_ptr<Entry> EntryForSample(pid_t pid);
  void ReadRing(size_t ring);
  void TakeSample(size_t ring, const PerfSample& sample);
  void PollUntilStopped();

  const OutsideOptions options_;
  const std::unique_ptr<PerfRings> rings_;
  const TargetSettings settings_;
  Descriptor stop_;
  SharedCounts counts_;
  std::vector<std::thread> threads_;
  std::atomic<bool> is_on_ = true;
  std::atomic<bool> is_stopping_ = false;
  // By process. Those whose heirs are other processes stay until the end.
  std::map<pid_t, std::vector<Descriptor>> events_;

  std::mutex opening_mutex_;
  std::mutex mutex_;  // For the rest.
  std::map<pid_t, std::shared_ptr<Entry>> entries_;
  std::vector<std::shared_ptr<Target>> new_targets_;
};

}  // namespace tickwell
