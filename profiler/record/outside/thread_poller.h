// ThreadPoller finds out through /proc what perf does not tell of a target's
// threads: where they are blocked, the system time that is hidden from an
// ordinary user, and, where there is no perf at all, what they are running.
//
// Threads: one at a time.
#pragma once

#include "profiler/record/capture/off_cpu_watch.h"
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

  void Poll(bool is_last);
  // The next poll starts every count anew.
  void Rest() { watches_.clear(); }

 private:
  struct Watch {
    std::shared_ptr<TargetThread> thread;
    Descriptor usage;
    OffCpuWatch off_cpu;
    int64_t paid_cpu_ns = 0;
    int64_t paid_system_ns = 0;
    int64_t cpu_at_system_check_ns = 0;
  };

  void ListThreads();
  // Returns false if the thread has ended.
  bool Poll(Watch& watch, bool checks_system_time);
  ThreadPosition PositionOf(const TargetThread& thread) const;
  std::optional<CapturedTick> LookAtBlocked(Watch& watch, int64_t cpu_ns);
  void SampleRunning(Watch& watch, int64_t cpu_ns);
  void PaySystemTime(Watch& watch);
  void Send(TargetThread& thread, CapturedTick tick, int64_t weight_ns,
            const Counts& counts = {});

  Target& target_;
  const PollSettings settings_;
  std::map<pid_t, Watch> watches_;
  int64_t next_listing_ns_ = 0;
  int64_t next_system_check_ns_ = 0;
};

}  // namespace tickwell
