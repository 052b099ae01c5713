// Ways to make the merge of many windows of one recording small again.

#pragma once

#include <cstddef>

#include "profiler/model/profile.h"

namespace tickwell {

inline constexpr size_t kMaxSummedThreads = 1024;

// Drops times and markers. Threads with equal ids and names become one, with a
// row for each distinct stack, VM state and label set. Those after the first
// kMaxSummedThreads lose their ids, with a warning, and are pooled by name.
void SumSamples(Profile& profile);

// Appends a thread to the one of equal ids and names that it follows in time.
void JoinContinuedThreads(Profile& profile);

}  // namespace tickwell
