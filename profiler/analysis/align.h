// Puts two profiles on one set of tables, in which a function that both have is
// one row. A transform or a call tree then covers both at once.

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Where it is present, the column of each row's sampling variance.
inline constexpr size_t kVarianceColumn = 1;

struct AlignedProfiles {
  // Has the later profile's recording, names, lines and ids, and one column of
  // weights, which a column of variances may follow. Each sample's time counts
  // from the start of its own recording.
  Profile profile;
  size_t before_thread_count = 0;  // They come first.
  Recording before_recording;
  // What a reader must know about the comparison itself.
  std::vector<std::string> warnings;

  std::span<const Thread> before() const {
    return std::span(profile.threads).first(before_thread_count);
  }
  std::span<const Thread> after() const {
    return std::span(profile.threads).subspan(before_thread_count);
  }
};

// Unnamed code that only one profile has cannot be matched, so it becomes one
// function for each library, "libc.so.6+0x...", or "0x..." outside them.
//
// If only one has frames for GC and compilation, as when the other is from 0.1,
// they are folded into their callers, with a warning.
//
// If one profile has only counts, shares are compared, with a warning. Other
// differences of unit are an error.
//
// With `has_variances`, both profiles have a kVarianceColumn, which is kept.
Result<AlignedProfiles> AlignProfiles(Profile before, Profile after,
                                      bool has_variances = false);

// Multiplies the weights of threads of an aligned profile.
void ScaleWeights(double factor, std::span<Thread> threads);
void ScaleWeight(double factor, Samples& samples, size_t row);

// Scales the earlier profile's weights to the later one's total.
void NormalizeBefore(AlignedProfiles& aligned);

}  // namespace tickwell
