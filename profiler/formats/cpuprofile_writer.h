#pragma once

#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// V8's format has neither threads nor weights. So the threads follow one
// another, and the default weight is resampled at about its mean per tick.
Result<std::string> EncodeCpuprofile(const Profile& profile);

}  // namespace tickwell
