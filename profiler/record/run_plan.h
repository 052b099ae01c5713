// Settles how a new profile will be sampled, beside those that are running.

#pragma once

#include <memory>
#include <span>

#include "profiler/record/refusal.h"
#include "profiler/record/run.h"
#include "tickwell/tickwell.h"

namespace tickwell {

inline constexpr uint32_t kDefaultFrequencyHz = 1000;

inline bool HasWindows(const tw_profile_options& options) {
  return options.rotate_ms != 0 || options.toggle_signal != 0;
}

struct RunPlan {
  RunSettings settings;
  SessionOptions session;
};

// Checks the options, and changes nothing.
OrRefusal<RunPlan> PlanRun(const tw_profile_options& options,
                           std::span<const std::shared_ptr<Run>> running);

}  // namespace tickwell
