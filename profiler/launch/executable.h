// Checks a command before it is run.

#pragma once

#include <string>
#include <vector>

#include "profiler/base/result.h"
#include "runtime/include/modes.h"

namespace tickwell {

// The shell's exit codes for a command that it cannot run.
inline constexpr int kExitNotExecutable = 126;
inline constexpr int kExitNotFound = 127;

struct NotRunnable {
  int exit_code;
  std::string message;
};

// Searches PATH as a shell would.
tl::expected<std::string, NotRunnable> FindExecutable(const std::string& name);

using Warnings = std::vector<std::string>;

// Fails for a program that cannot be sampled. Otherwise says what the recording
// will not see of it. A script is judged by its interpreter.
Result<Warnings> CheckCanBeSampled(const std::string& path, const Modes& modes,
                                   bool can_sample_from_outside);

}  // namespace tickwell
