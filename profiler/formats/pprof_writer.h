#pragma once

#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Gzipped profile.proto with every weight type. Threads and VM states become
// labels, and rows that then look alike are added up.
Result<std::string> EncodePprof(const Profile& profile);

}  // namespace tickwell
