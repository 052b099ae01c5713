#pragma once

#include <span>
#include <string>

#include "profiler/base/result.h"

namespace tickwell {

// Checks that each file is an adapter, without running it. Returns the value of
// preload::kAdaptersVariable.
Result<std::string> ListAdapters(std::span<const std::string> paths);

}  // namespace tickwell
