#pragma once

#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// One sampled profile for each thread, with the default weight.
Result<std::string> EncodeSpeedscope(const Profile& profile);

}  // namespace tickwell
