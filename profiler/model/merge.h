// ProfileMerger folds profiles into one, at a cost in proportion to each input.
//
// Tables are interned, so equal functions and stacks become one. Threads stay
// apart. Times are aligned by Recording::start_unix_ns; an input without one
// starts at 0. Counters and CPU time are summed.
//
// The result has the weight types that all inputs with samples share, and a
// warning names each one that is dropped. A "time" matches any clock's.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

class ProfileMerger {
 public:
  // Fails, changing nothing, if `profile` shares no weight type with the
  // earlier ones. The message leaves it to the caller to name the input.
  Status Add(Profile profile);

  Profile Finish() &&;

 private:
  struct Input {
    size_t end_thread;
    int64_t start_unix_ns;
    int64_t duration_ns;
  };

  Status MatchWeights(Profile& next);
  void MergeRecording(const Recording& next);

  Profile merged_;
  bool has_samples_ = false;
  std::vector<Input> inputs_;
  Map<std::string, size_t, "merged counters"> counter_rows_;
};

// Drops every weight column but `columns`, and puts those in the order given.
// The default stays if it is kept, and otherwise becomes the last.
void KeepWeights(const std::vector<size_t>& columns, Profile& profile);

// "samples (count), cpu (nanoseconds)"
std::string DescribeWeightTypes(const std::vector<WeightType>& types);

}  // namespace tickwell
