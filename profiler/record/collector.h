// Collector does the periodic work of recording: finding threads, draining
// ticks, writing files, and ending profiles.
//
// Threads: one at a time. With the perf engine, Step must always run on the
// collector's thread, which holds the descriptors.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "profiler/record/allocation_sampler.h"
#include "profiler/record/collector_thread.h"
#include "profiler/record/dispatcher.h"
#include "profiler/record/rotation.h"
#include "profiler/record/wall_sampler.h"

namespace tickwell {

// A profile, from its start on.
struct Run {
  std::unique_ptr<Session> session;  // Null once it has stopped.
  Profile result;                    // From then on.
  Status file_status;

  Sampling sampling;
  int64_t deadline_ns = INT64_MAX;
  std::optional<int64_t> cpu_time_at_start_ns;
  // With this, `session` is the open window, or an empty one between two.
  std::optional<Rotation> rotation;

  // In a forked child: the parent's session, and the run abandoned before this.
  std::unique_ptr<Session> abandoned;
  std::shared_ptr<Run> abandoned_earlier;

  bool is_on() const { return !rotation || rotation->is_on(); }
  bool is_open() const { return !rotation || rotation->is_open(); }
};

class Collector {
 public:
  Collector(CodeRegistry& registry, ThreadTable& threads, EventQueue& events,
            AllocationSampler& allocations, const CollectorThread& thread)
      : registry_(registry),
        threads_(threads),
        allocations_(allocations),
        thread_(thread),
        dispatcher_(registry, threads, events) {}

  // Sampling starts in the next step. A run ends in the first step after its
  // deadline.
  void Add(std::shared_ptr<Run> run);
  const std::vector<std::shared_ptr<Run>>& runs() const { return runs_; }

  struct Request {
    bool is_urgent = false;  // Do everything now, due or not.
    bool complete_files = false;
    bool stop_all = false;
  };
  // Returns when the next step is due, or nothing if no run is left.
  std::optional<int64_t> Step(Request request);

  void Drain() { dispatcher_.Drain(); }
  void ForgetVm(VmId vm) { dispatcher_.labels().RemoveCoroutinesOf(vm); }
  Profile Snapshot(Run& run);
  // In a forked child: stops every run, and leaves its file to the parent.
  void AbandonRuns();

 private:
  void Collect(Request request, int64_t now_ns);
  void PollBlockedThreads(int64_t now_ns);
  void CheckOnHost();
  void ApplySettings(int64_t now_ns);
  // Returns whether a window ended or began.
  bool TurnWindow(Run& run, bool ends_early);
  Sampling WantedSampling(int64_t now_ns) const;
  int64_t HostCpuNs() const;
  void Update(Run& run) { Update(run, NowNs(), HostCpuNs()); }
  static void Update(Run& run, int64_t now_ns, int64_t cpu_ns);
  void Finish(Run& run);
  void ForgetFinishedRuns();

  CodeRegistry& registry_;
  ThreadTable& threads_;
  AllocationSampler& allocations_;
  const CollectorThread& thread_;
  Dispatcher dispatcher_;
  std::optional<WallSampler> wall_;
  std::vector<std::shared_ptr<Run>> runs_;
  std::shared_ptr<Run> last_abandoned_;
  bool host_took_signal_ = false;
  int64_t drain_gap_ns_ = 0;
  int64_t next_drain_ns_ = 0;
  int64_t next_flush_ns_ = 0;
  int64_t next_poll_ns_ = 0;
};

}  // namespace tickwell
