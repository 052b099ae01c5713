// Checks a command before it is run.

#pragma once

#include <string>

#include "profiler/base/result.h"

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

// Fails for a program that cannot be sampled. A script is judged by its
// interpreter.
Status CheckCanBeSampled(const std::string& path, bool can_sample_from_outside);

}  // namespace tickwell
