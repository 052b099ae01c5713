#pragma once

#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

// Starts the name of a counter of CPU time in a process that was not sampled.
// That has a warning of its own, with the cause.
inline constexpr std::string_view kProcessNotSampledPrefix = "not_sampled_";

// Replaces the warnings of unsampled CPU time and of a lowered rate by those
// that the recording's counters now call for. A merge thus has one of each,
// with the figure of the whole.
void UpdateRateWarnings(Recording& recording);

}  // namespace tickwell
