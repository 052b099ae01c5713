#pragma once

#include "profiler/model/profile.h"

namespace tickwell {

// Replaces the warnings of unsampled CPU time and of a lowered rate by those
// that the recording's counters now call for. A merge thus has one of each,
// with the figure of the whole.
void UpdateRateWarnings(Recording& recording);

}  // namespace tickwell
