// PollRounds chooses which of a process's threads to poll, so that those which
// are asleep cost next to nothing.
//
// A process's CPU time is the sum of its threads'. While the threads that are
// awake account for all of its growth, no sleeper has run. So one reading
// stands for all of them, and a sleeper that wakes is still found at once.

#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "profiler/record/capture/off_cpu_watch.h"

namespace tickwell {

class PollRounds {
 public:
  // `watches` is a map whose values have an OffCpuWatch called `off_cpu`. The
  // poller has ReadCpuNs(watch), Poll(watch), Send(watch, tick) and
  // ReadProcessCpuNs(). Returns whether threads may have come or gone.
  template <typename Watches, typename Poller>
  bool Run(Watches& watches, Poller& poller, bool is_last) {
    const int64_t now_ns = NowNs();
    const bool are_many = sleepers_ >= kFewestSleepers;
    if (are_many && !is_last && now_ns < next_check_ns_) {
      Poll(watches, poller, /*with_sleepers=*/false);
      return false;
    }
    next_check_ns_ =
        now_ns + std::min(kCheckGapNs * sleepers_, kLongestCheckGapNs);
    std::optional<int64_t> rest_ns;
    if (are_many) {
      rest_ns = UnexplainedNs(watches, poller);
      // The kernel may have added to a clock between two readings.
      if (!IsAsBefore(*rest_ns) && awake_ != 0)
        rest_ns = UnexplainedNs(watches, poller);
    }
    if (rest_ns && IsAsBefore(*rest_ns) && !is_last && now_ns < next_scan_ns_) {
      KeepSleepers(watches, poller, now_ns);
      Poll(watches, poller, /*with_sleepers=*/false);
      return false;
    }
    const int64_t found_ns = Poll(watches, poller, /*with_sleepers=*/true);
    rest_ns_ = rest_ns ? std::optional(*rest_ns - found_ns) : std::nullopt;
    next_scan_ns_ = now_ns + kLongestScanGapNs;
    return true;
  }

  // Before this, a round would do nothing.
  int64_t next_round_ns() const {
    return awake_ == 0 && sleepers_ >= kFewestSleepers ? next_check_ns_ : 0;
  }

 private:
  static constexpr int64_t kFewestSleepers = 16;
  // Both for each sleeper, since both cost in proportion.
  static constexpr int64_t kCheckGapNs = 16'000;
  static constexpr int64_t kPaymentGapNs = 100'000;
  static constexpr int64_t kLongestCheckGapNs = 8 * kMillisecondNs;
  // Less than it takes to wake and go back to sleep.
  static constexpr int64_t kClockNoiseNs = 3000;
  static constexpr int64_t kLongestScanGapNs = kSecondNs;

  bool IsAsBefore(int64_t rest_ns) const {
    return rest_ns_ && std::abs(rest_ns - *rest_ns_) <= kClockNoiseNs;
  }

  template <typename Watches, typename Poller>
  static int64_t UnexplainedNs(Watches& watches, Poller& poller) {
    int64_t known_ns = 0;
    for (auto& [key, watch] : watches) {
      if (watch.off_cpu.is_asleep()) known_ns += watch.off_cpu.cpu_ns();
    }
    // These come last, to be as near as possible to the process's reading.
    for (auto& [key, watch] : watches) {
      if (!watch.off_cpu.is_asleep()) known_ns += poller.ReadCpuNs(watch);
    }
    return poller.ReadProcessCpuNs() - known_ns;
  }

  template <typename Watches, typename Poller>
  void KeepSleepers(Watches& watches, Poller& poller, int64_t now_ns) {
    const bool pays = now_ns >= next_payment_ns_;
    if (pays) next_payment_ns_ = now_ns + kPaymentGapNs * sleepers_;
    for (auto& row : watches) {
      auto& watch = row.second;
      if (!watch.off_cpu.is_asleep()) continue;
      watch.off_cpu.NoteAsleepAt(now_ns);
      if (!pays) continue;
      watch.off_cpu.PaySleep(
          [&](const CapturedTick& tick) { return poller.Send(watch, tick); });
    }
  }

  // Returns the CPU time that sleepers are found to have used.
  template <typename Watches, typename Poller>
  int64_t Poll(Watches& watches, Poller& poller, bool with_sleepers) {
    int64_t found_ns = 0;
    sleepers_ = awake_ = 0;
    for (auto& [key, watch] : watches) {
      const bool was_asleep = watch.off_cpu.is_asleep();
      const int64_t before_ns = watch.off_cpu.cpu_ns();
      if (with_sleepers || !was_asleep) poller.Poll(watch);
      if (was_asleep) found_ns += watch.off_cpu.cpu_ns() - before_ns;
      ++(watch.off_cpu.is_asleep() ? sleepers_ : awake_);
    }
    return found_ns;
  }

  int64_t sleepers_ = 0;
  int64_t awake_ = 0;
  // The process's CPU time that is no watched thread's, as of the last scan.
  std::optional<int64_t> rest_ns_;
  int64_t next_check_ns_ = 0;
  int64_t next_payment_ns_ = 0;
  int64_t next_scan_ns_ = 0;
};

}  // namespace tickwell
