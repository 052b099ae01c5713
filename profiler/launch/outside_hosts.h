// OutsideHosts decides which of a recording's processes are read from outside,
// and how.
//
// Threads: one.
#pragma once

#include "profiler/launch/process_tree.h"
#include "profiler/launch/record.h"
#include "profiler/record/os/linux_clock.h"
#include "profiler/record/outside/outside_sampler.h"

namespace tickwell {

class OutsideHosts {
 public:
  // `engine` is none for allocations.
  OutsideHosts(const RecordOptions& options, std::optional<Engine> engine);

  // Whether a process that cannot sample itself gets samples all the same.
  bool can_sample() const { return takes_all_ || has_perf_; }
  int64_t period_ns() const { return options_.period_ns; }

  // For a recording that is all from outside, each fails with the remedy. Call
  // the first before the fork, and Start after it.
  Status PrepareForCommand();
  Status Attach(ProcessTree& tree, pid_t root);
  void Start();

  // Returns whether it has become a target.
  bool Take(TreeMember& member);
  // The same, if every process is to be, or this one is known to be unsampled.
  bool TakeIfWanted(TreeMember& member);
  std::vector<std::shared_ptr<Target>> TakeNewTargets();

  // For a process that samples its running threads itself.
  bool CanReadBlockedThreadsOf(pid_t pid) const;
  std::shared_ptr<Target> Join(pid_t pid, const TargetStream& stream);

  void Remove(const Target& target);
  void SetOn(bool is_on);
  void Stop();
  void MoveCountsInto(Counts& counts);

 private:
  Status MakeSampler();

  const bool takes_all_;
  const bool has_perf_;
  OutsideOptions options_;
  bool is_on_ = true;
  bool has_failed_ = false;
  std::unique_ptr<OutsideSampler> sampler_;
  std::unique_ptr<OutsideSampler> blocked_reader_;
};

}  // namespace tickwell
