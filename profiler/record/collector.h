// Collector does the periodic work of the profiles that a host starts itself:
// finding threads, draining ticks, writing files, and ending profiles.
//
// Threads: one at a time calls Step, without the stream's lock. It takes that
// lock only to drain and to detach what it then encodes and writes, so no call
// of the host's waits for a file. Hold the lock for the rest. With the perf
// engine, Step must run on the collector's thread, which holds the descriptors.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "profiler/record/blocked_poller.h"
#include "profiler/record/capture/allocation_sampler.h"
#include "profiler/record/os/collector_thread.h"
#include "profiler/record/run.h"

namespace tickwell {

// The threads that the library may run.
struct LibraryThreads {
  std::array<pid_t, 2> tids() const {
    return {collector.tid(), for_record.tid()};
  }

  CollectorThread collector;
  CollectorThread for_record;
};

class Collector {
 public:
  Collector(OwnStream& stream, std::mutex& post_mutex,
            AllocationSampler& allocations, const LibraryThreads& threads)
      : stream_(stream),
        allocations_(allocations),
        threads_(threads),
        blocked_(ChannelId::kOwn, stream, post_mutex) {}

  // Sampling starts in the next step. A run ends in the first step after its
  // deadline.
  void Add(std::shared_ptr<Run> run);
  const std::vector<std::shared_ptr<Run>>& runs() const { return runs_; }
  bool is_recording() const { return is_recording_; }

  struct Request {
    bool is_urgent = false;  // Do everything now, due or not.
    bool complete_files = false;
    bool stop_all = false;
  };
  // Returns when the next step is due, or nothing if no run is left.
  std::optional<int64_t> Step(Request request);
  // In place of a step, by a thread that is about to end with runs left.
  void HandOver();

  Profile Snapshot(Run& run);
  // Stops every run, and leaves its file alone: in a forked child, that is the
  // parent's.
  void AbandonRuns();

 private:
  // Visits the runs that there were when this step began, without the lock.
  template <typename Visit>
  void ForEachRun(Visit visit);
  void FollowHost(int64_t now_ns);
  void CheckOnHost();
  void ApplySettings();
  void PollBlockedThreads(bool is_last);
  void Collect(Request request, bool any_run_ends, int64_t now_ns);
  // Returns whether a window ended or began.
  bool TurnWindow(Run& run, bool ends_early);
  void Flush(Run& run, bool complete);
  void Finish(Run& run);
  void Warn(Run& run, const std::string& warning);
  int64_t HostCpuNs() const;
  void Update(Run& run) { Update(run, NowNs(), HostCpuNs()); }
  static void Update(Run& run, int64_t now_ns, int64_t cpu_ns);
  void StopIfIdle();

  OwnStream& stream_;
  AllocationSampler& allocations_;
  const LibraryThreads& threads_;

  // Under the stream's lock.
  std::vector<std::shared_ptr<Run>> runs_;
  std::shared_ptr<Run> last_abandoned_;
  bool has_new_run_ = false;
  std::atomic<bool> is_recording_ = false;
  std::atomic<int64_t> earlier_threads_cpu_ns_ = 0;

  // The step's.
  BlockedPoller blocked_;
  size_t runs_in_step_ = 0;
  bool host_took_signal_ = false;
  bool threads_changed_ = false;
  int64_t shortest_perf_period_ns_ = 0;
  int64_t drain_gap_ns_ = 0;
  int64_t next_drain_ns_ = 0;
  int64_t next_flush_ns_ = 0;
};

}  // namespace tickwell
