// PollRounds chooses which of a process's threads to poll, so that those which
// are asleep cost next to nothing.
//
// A process's CPU time is the sum of its threads'. While the threads that are
// awake account for all of its growth, no sleeper has run. So one reading
// stands for all of them, and a sleeper that wakes is still found soon.

#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "profiler/record/capture/off_cpu_watch.h"

namespace tickwell {

class PollRounds {
 public:
  // `watches` maps numbers to values that have an OffCpuWatch called `off_cpu`.
  // The poller has ReadCpuNs(watch), Poll(watch), Send(watch, tick) and
  // ReadProcessCpuNs(). Returns whether threads may have come or gone.
  template <typename Watches, typename Poller>
  bool Run(Watches& watches, Poller& poller, bool is_last) {
    const int64_t now_ns = NowNs();
    if (std::exchange(has_other_watches_, false)) Sort(watches);
    const bool are_many = sleepers_ >= kFewestSleepers;
    if (are_many && !is_last && now_ns < next_check_ns_) {
      PollAwake(watches, poller);
      return false;
    }
    std::optional<int64_t> rest_ns;
    if (are_many) {
      rest_ns = UnexplainedNs(watches, poller);
      // A clock may have moved between two readings, the more so on cold
      // caches.
      if (!IsAsBefore(*rest_ns)) rest_ns = UnexplainedNs(watches, poller);
    }
    const bool is_quiet = rest_ns && IsAsBefore(*rest_ns);
    if (!is_quiet) quiet_since_ns_ = now_ns;
    next_check_ns_ =
        now_ns + std::min(sleepers_, kMostSleepersCounted) *
                     (now_ns - quiet_since_ns_ < kSecondNs ? kCheckGapNs
                                                           : kQuietCheckGapNs);
    if (is_quiet && !is_last && now_ns < next_scan_ns_) {
      asleep_at_ns_ = now_ns;
      if (now_ns >= next_payment_ns_) PaySleepers(watches, poller);
      PollAwake(watches, poller);
      return false;
    }
    const int64_t found_ns =
        PollAll(watches, poller, are_many ? (asleep_at_ns_ + now_ns) / 2 : 0);
    rest_ns_ = rest_ns ? std::optional(*rest_ns - found_ns) : std::nullopt;
    asleep_at_ns_ = now_ns;
    next_scan_ns_ = now_ns + kLongestScanGapNs;
    return true;
  }

  // For when a watch has been added or removed.
  void NoteOtherWatches() { has_other_watches_ = true; }

  // A blocked thread's stack is read once. If a walker has come since, as it
  // may just after a script starts, the whole wait would lack that walker's
  // frames.
  template <typename Watches>
  void NoteWalkersAdded(uint32_t count, Watches& watches) {
    if (std::exchange(walkers_added_, count) == count) return;
    for (auto& row : watches) row.second.off_cpu.ForgetStack();
    has_other_watches_ = true;
  }

  // Before this, a round would do nothing.
  int64_t next_round_ns() const {
    return awake_.empty() && sleepers_ >= kFewestSleepers ? next_check_ns_ : 0;
  }

 private:
  static constexpr int64_t kFewestSleepers = 16;
  // These three are for each sleeper, since the work is in proportion.
  static constexpr int64_t kCheckGapNs = 16'000;
  static constexpr int64_t kQuietCheckGapNs =
      80'000;  // None woke for a second.
  static constexpr int64_t kPaymentGapNs = 200'000;
  static constexpr int64_t kMostSleepersCounted = 500;
  // Less than it takes to wake and go back to sleep.
  static constexpr int64_t kClockNoiseNs = 3000;
  static constexpr int64_t kLongestScanGapNs = 2 * kSecondNs;

  bool IsAsBefore(int64_t rest_ns) const {
    return rest_ns_ && std::abs(rest_ns - *rest_ns_) <= kClockNoiseNs;
  }

  // Returns whether it is asleep.
  bool CountIfAsleep(const OffCpuWatch& watch) {
    if (!watch.is_asleep()) return false;
    ++sleepers_;
    sleepers_cpu_ns_ += watch.cpu_ns();
    return true;
  }

  template <typename Watches>
  void Sort(Watches& watches) {
    awake_.clear();
    sleepers_ = sleepers_cpu_ns_ = 0;
    for (auto& [key, watch] : watches) {
      if (!CountIfAsleep(watch.off_cpu)) awake_.push_back(key);
    }
  }

  template <typename Watches, typename Poller>
  int64_t UnexplainedNs(Watches& watches, Poller& poller) const {
    int64_t known_ns = sleepers_cpu_ns_;
    for (const uint64_t key : awake_)
      known_ns += poller.ReadCpuNs(watches.find(key)->second);
    return poller.ReadProcessCpuNs() - known_ns;
  }

  template <typename Watches, typename Poller>
  void PaySleepers(Watches& watches, Poller& poller) {
    next_payment_ns_ =
        asleep_at_ns_ +
        kPaymentGapNs * std::min(sleepers_, kMostSleepersCounted);
    for (auto& row : watches) {
      row.second.off_cpu.PaySleep(asleep_at_ns_, [&](const CapturedTick& tick) {
        return poller.Send(row.second, tick);
      });
    }
  }

  template <typename Watches, typename Poller>
  void PollAwake(Watches& watches, Poller& poller) {
    has_other_watches_ = true;  // In case memory runs out.
    std::erase_if(awake_, [&](uint64_t key) {
      auto& watch = watches.find(key)->second;
      poller.Poll(watch);
      return CountIfAsleep(watch.off_cpu);
    });
    has_other_watches_ = false;
  }

  // A sleeper that has run is taken to have slept until `woke_ns`. Returns the
  // CPU time that the sleepers are found to have used.
  template <typename Watches, typename Poller>
  int64_t PollAll(Watches& watches, Poller& poller, int64_t woke_ns) {
    has_other_watches_ = true;
    int64_t found_ns = 0;
    for (auto& row : watches) {
      OffCpuWatch& off_cpu = row.second.off_cpu;
      const bool was_asleep = off_cpu.is_asleep();
      const int64_t before_ns = off_cpu.cpu_ns();
      off_cpu.PaySleep(woke_ns, [&](const CapturedTick& tick) {
        return poller.Send(row.second, tick);
      });
      poller.Poll(row.second);
      if (was_asleep) found_ns += off_cpu.cpu_ns() - before_ns;
    }
    Sort(watches);
    has_other_watches_ = false;
    return found_ns;
  }

  std::vector<uint64_t> awake_;
  int64_t sleepers_ = 0;
  int64_t sleepers_cpu_ns_ = 0;
  bool has_other_watches_ = false;
  uint32_t walkers_added_ = 0;
  // The process's CPU time that is no watched thread's, as of the last scan.
  std::optional<int64_t> rest_ns_;
  int64_t asleep_at_ns_ = 0;  // When the sleepers were last known to be so.
  int64_t quiet_since_ns_ = 0;
  int64_t next_check_ns_ = 0;
  int64_t next_payment_ns_ = 0;
  int64_t next_scan_ns_ = 0;
};

}  // namespace tickwell
