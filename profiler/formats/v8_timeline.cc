#include "profiler/formats/v8_timeline.h"

#include <algorithm>

namespace tickwell {

void SortByTime(std::vector<V8Hit>& hits) {
  std::stable_sort(
      hits.begin(), hits.end(),
      [](const V8Hit& a, const V8Hit& b) { return a.time_us < b.time_us; });
}

std::vector<double> DurationsUs(std::span<const V8Hit> hits,
                                std::optional<double> last_us) {
  std::vector<double> durations;
  if (hits.empty()) return durations;
  for (size_t row = 1; row < hits.size(); ++row) {
    durations.push_back(hits[row].time_us - hits[row - 1].time_us);
  }
  const double span_us = hits.back().time_us - hits.front().time_us;
  durations.push_back(last_us.value_or(span_us > 0 ? span_us / durations.size()
                                                   : kV8IntervalUs));
  return durations;
}

}  // namespace tickwell
