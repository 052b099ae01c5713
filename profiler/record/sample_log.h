// SampleLog holds each thread's samples: a row per sample with a timeline, and
// a row per distinct stack and VM state without one.

#pragma once

#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/model/profile.h"

namespace tickwell {

class SampleLog {
 public:
  void Add(uint32_t thread, const Sample& sample, int64_t weight_ns) {
    Samples& samples = threads_[thread];
    const auto weight = static_cast<double>(weight_ns);
    if (sample.time_ns) return samples.Append(sample, weight);
    const Key key = {thread, sample.stack, sample.vm_state};
    const auto known = rows_.find(key);
    if (known != rows_.end() &&
        samples.ticks[known->second] <=
            std::numeric_limits<uint32_t>::max() - sample.ticks) {
      samples.ticks[known->second] += sample.ticks;
      samples.weights[0][known->second] += weight;
      return;
    }
    samples.Append(sample, weight);
    rows_[key] = samples.size() - 1;
  }

  using ByThread = Map<uint32_t, Samples, "samples by thread">;
  const ByThread& threads() const { return threads_; }

  ByThread Take() {
    rows_ = {};
    return std::exchange(threads_, {});
  }

 private:
  using Key = std::tuple<uint32_t, StackId, StringId>;

  ByThread threads_;
  Map<Key, uint32_t, "sample rows"> rows_;
};

}  // namespace tickwell
