// ThreadPoller finds out through /proc what perf does not tell of a target's
// threads: where they are blocked, the system time that is hidden from an
// ordinary user, and, where there is no perf at all, what they are running.
//
// Threads: one at a time.
#pragma once

#include "profiler/record/capture/off_cpu_watch.h"
#include "profiler/record/capture/poll_rounds.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/record/outside/target.h"

namespace tickwell {

struct PollSettings {
  int64_t period_ns = 0;
  size_t walker = 0;
  bool reads_blocked = false;
  bool reads_running = false;
  bool counts_system_time = false;
  bool wants_one_tick_each = false;
};

class ThreadPoller {
 public:
  ThreadPoller(Target& target, const PollSettings& settings)
      : target_(target), settings_(settings) {}

  void PollThreads(bool is_last);
  // Before this, a poll would do nothing.
  int64_t next_round_ns() const { return rounds_.next_round_ns(); }
  // The next poll starts every count anew.
  void Rest() {
    watches_.clear();
    rounds_ = {};
    watched_version_.reset();
    may_have_new_threads_ = true;
  }

 private:
  friend class PollRounds;

  struct Watch {
    std::shared_ptr<TargetThread> thread;
    Descriptor usage;
    OffCpuWatch off_cpu;
    int64_t paid_cpu_ns = 0;
    int64_t paid_system_ns = 0;
    int64_t cpu_at_system_check_ns = 0;
    bool has_ended = false;
  };

  // Also tells the target of those that have ended.
  std::vector<pid_t> ListLivingThreads();
  void WatchNewThreads();
  static int64_t ReadCpuNs(const Watch& watch);
  int64_t ReadProcessCpuNs() const;
  void Poll(Watch& watch);
  bool Send(Watch& watch, const CapturedTick& tick);
  ThreadPosition PositionOf(const TargetThread& thread) const;
  std::optional<CapturedTick> LookAtBlocked(Watch& watch, int64_t cpu_ns);
  void SampleRunning(Watch& watch, int64_t cpu_ns);
  void PaySystemTime(Watch& watch);
  void SendRunning(TargetThread& thread, CapturedTick tick, int64_t weight_ns,
                   const Counts& counts = {});

  Target& target_;
  const PollSettings settings_;
  std::map<pid_t, Watch> watches_;
  PollRounds rounds_;
  std::optional<uint64_t> watched_version_;
  bool may_have_new_threads_ = true;
  bool checks_system_time_ = false;
  bool has_ended_threads_ = false;
  int64_t next_listing_ns_ = 0;
  int64_t next_system_check_ns_ = 0;
};

}  // namespace tickwell
