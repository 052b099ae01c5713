// The names and descriptions under which profiles carry their counts.

#pragma once

#include <vector>

#include "profiler/model/profile.h"
#include "profiler/record/stream/counters.h"

namespace tickwell {

// Leaves out those that are zero.
std::vector<Counter> DescribeCounts(const Counts& counts);

}  // namespace tickwell
