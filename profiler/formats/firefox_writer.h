#pragma once

#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// The Firefox Profiler's processed format, version 49, with the default weight.
Result<std::string> EncodeFirefox(const Profile& profile);

}  // namespace tickwell
