// OverheadBudget holds a thread's handler to a share of that thread's time, by
// skipping ticks. Without it, a handler slower than its period hangs the host.
//
// Each tick earns its share and each sample spends its cost. The cheap clock
// also counts time spent descheduled, so a slow sample only raises suspicion,
// and the next ones are measured on the CPU clock. Threads: the sampled one.

#pragma once

#include <algorithm>
#include <cstdint>

#include "profiler/base/signal_safe.h"

namespace tickwell {

class OverheadBudget {
 public:
  SIGNAL_SAFE bool Admit(int64_t weight_ns, uint32_t percent) {
    allowance_ns_ = weight_ns * percent / 100;
    balance_ns_ = std::min(balance_ns_ + allowance_ns_, kMaxBalanceNs);
    return balance_ns_ > 0;
  }

  SIGNAL_SAFE bool wants_cpu_clock() const { return suspect_samples_ > 0; }

  // `cost_ns` is from the clock that wants_cpu_clock() asked for.
  SIGNAL_SAFE void Charge(int64_t cost_ns) {
    const bool is_exact = wants_cpu_clock();
    balance_ns_ -= is_exact ? cost_ns : std::min(cost_ns, allowance_ns_);
    if (cost_ns > allowance_ns_) {
      suspect_samples_ = kSuspectSamples;
    } else if (is_exact) {
      --suspect_samples_;
    }
  }

 private:
  // Enough for the first samples, which touch new pages and describe functions.
  static constexpr int64_t kMaxBalanceNs = 2'000'000;
  static constexpr int kSuspectSamples = 16;

  int64_t balance_ns_ = kMaxBalanceNs;
  int64_t allowance_ns_ = 0;
  int suspect_samples_ = 0;
};

}  // namespace tickwell
