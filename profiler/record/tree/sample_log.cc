#include "profiler/record/tree/sample_log.h"

#include <limits>
#include <utility>

#include "profiler/record/tree/memory_estimate.h"

namespace tickwell {

void SampleLog::Add(uint32_t thread, Sample sample,
                    std::span<const double> weights) {
  Samples& samples = threads_[thread].samples;
  if (!keeps_times_) sample.time_ns.reset();
  if (sample.time_ns) {
    samples.Append(sample, weights);
    ++timed_rows_;
    return;
  }
  const auto known = merged_rows_.find(KeyOf(thread, sample));
  if (known != merged_rows_.end() &&
      samples.ticks[known->second] <=
          std::numeric_limits<uint32_t>::max() - sample.ticks) {
    samples.ticks[known->second] += sample.ticks;
    for (size_t column = 0; column < weights.size(); ++column) {
      samples.weights[column][known->second] += weights[column];
    }
    return;
  }
  merged_rows_.reserve(merged_rows_.size() + 1);
  samples.Append(sample, weights);
  merged_rows_[KeyOf(thread, sample)] = samples.size() - 1;
}

void SampleLog::AddMarker(uint32_t thread, const Marker& marker) {
  threads_[thread].markers.push_back(marker);
  ++markers_;
}

bool SampleLog::DropTimeline() {
  if (timed_rows_ == 0 && markers_ == 0) {
    keeps_times_ = false;
    return false;
  }
  SampleLog merged;
  merged.keeps_times_ = false;
  std::vector<double> weights;
  for (const auto& [thread, rows] : threads_) {
    const Samples& samples = rows.samples;
    for (size_t row = 0; row < samples.size(); ++row) {
      weights.clear();
      for (const auto& column : samples.weights) weights.push_back(column[row]);
      merged.Add(thread,
                 {.stack = samples.stacks[row],
                  .ticks = samples.ticks[row],
                  .vm_state = samples.vm_states[row],
                  .labels = samples.labels[row]},
                 weights);
    }
  }
  *this = std::move(merged);
  return true;
}

size_t SampleLog::EstimateBytes() const {
  return kTimedRowBytes * timed_rows_ + kMergedRowBytes * merged_rows_.size() +
         kMarkerBytes * markers_;
}

SampleLog::ByThread SampleLog::Take() {
  merged_rows_ = {};
  timed_rows_ = markers_ = 0;
  return std::exchange(threads_, {});
}

}  // namespace tickwell
