// Replaces frames in a profile's samples. A frame may become
// several, and what it becomes may depend on the time of the sample.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "profiler/model/profile.h"

namespace tickwell {

struct TimeSpan {
  int64_t from_ns = INT64_MIN;
  int64_t until_ns = INT64_MAX;  // Exclusive.
};

struct FrameReplacement {
  std::span<const FrameId> frames;  // Caller first. None keeps the frame.
  TimeSpan valid;
};

using ReplaceFrame =
    absl::FunctionRef<FrameReplacement(FrameId frame, int64_t time_ns)>;

// `threads` are among the profile's. Samples without a time count as the
// latest. Rows are only added: the old ones stay until DropUnusedRows.
void RewriteStacks(Profile& profile, std::span<Thread* const> threads,
                   ReplaceFrame replace);

std::vector<Thread*> AllThreads(Profile& profile);

// The frames in the stacks of these threads' samples, each once.
std::vector<FrameId> SampledFrames(const Profile& profile,
                                   std::span<Thread* const> threads);

}  // namespace tickwell
