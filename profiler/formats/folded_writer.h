#pragma once

#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// One sorted line, "root;...;leaf count", for each stack of all threads. A time
// is counted in whole microseconds; any other weight is written as it is.
Result<std::string> EncodeFolded(const Profile& profile);

}  // namespace tickwell
