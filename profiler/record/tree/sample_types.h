// The sample types that a recording's modes give it, and their columns.

#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "profiler/model/profile.h"
#include "runtime/include/modes.h"

namespace tickwell {

// The weights of one row, in every sample type that there is.
struct RowWeights {
  double cpu_ns = 0;
  double wall_ns = 0;
  double task_ns = 0;
  double allocated_bytes = 0;
  double live_bytes = 0;
  double allocated_objects = 0;
  double live_objects = 0;
  double lock_wait_ns = 0;
  double lock_hold_ns = 0;
};

class SampleTypes {
 public:
  explicit SampleTypes(const Modes& modes);

  const std::vector<WeightType>& types() const { return types_; }

  // One weight for each of the types. Valid until the next call.
  std::span<const double> Select(const RowWeights& weights) {
    for (size_t i = 0; i < fields_.size(); ++i) row_[i] = weights.*fields_[i];
    return {row_.data(), fields_.size()};
  }

 private:
  std::vector<WeightType> types_;
  std::vector<double RowWeights::*> fields_;
  std::array<double, sizeof(RowWeights) / sizeof(double)> row_ = {};
};

// For Recording::mode, such as "cpu,alloc".
std::string NameOfModes(const Modes& modes);

}  // namespace tickwell
