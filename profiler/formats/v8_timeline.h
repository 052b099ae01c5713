// V8 gives the time of each sample, and no weights.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

// V8 samples every millisecond unless it is told otherwise.
inline constexpr double kV8IntervalUs = 1000;

struct V8Hit {
  double time_us;  // Since the recording's start.
  size_t node;
  uint32_t line = 0;
};

// A delta between samples can be negative.
void SortByTime(std::vector<V8Hit>& hits);

// How long each of the sorted `hits` lasts: until the next, as in DevTools. The
// last one lasts for `last_us`, or else for the mean of the others.
std::vector<double> DurationsUs(std::span<const V8Hit> hits,
                                std::optional<double> last_us);

}  // namespace tickwell
