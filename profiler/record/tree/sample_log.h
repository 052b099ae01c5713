// SampleLog holds each thread's samples and markers: a row per sample with a
// timeline, and a row per distinct stack, VM state and label set without one.

#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/model/profile.h"

namespace tickwell {

class SampleLog {
 public:
  struct Rows {
    Samples samples;
    std::vector<Marker> markers;
  };
  using ByThread = Map<uint32_t, Rows, "samples by thread">;

  // Either adds the whole row, or throws std::bad_alloc and adds none of it.
  void Add(uint32_t thread, Sample sample, std::span<const double> weights);
  void AddMarker(uint32_t thread, const Marker& marker);
  // Whether such a sample would be merged into a row that exists.
  bool Has(uint32_t thread, const Sample& sample) const {
    return merged_rows_.contains(KeyOf(thread, sample));
  }

  // Drops the markers, and merges the rows so far and all later ones. False if
  // that freed nothing.
  bool DropTimeline();
  size_t marker_count() const { return markers_; }
  size_t EstimateBytes() const;

  const ByThread& threads() const { return threads_; }
  ByThread Take();

 private:
  using Key = std::tuple<uint32_t, StackId, StringId, LabelSetId>;

  static Key KeyOf(uint32_t thread, const Sample& sample) {
    return {thread, sample.stack, sample.vm_state, sample.labels};
  }

  ByThread threads_;
  Map<Key, uint32_t, "sample rows"> merged_rows_;
  size_t timed_rows_ = 0;
  size_t markers_ = 0;
  bool keeps_times_ = true;
};

}  // namespace tickwell
