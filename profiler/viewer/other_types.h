// A comparison weighs one sample type, but its page offers every type that both
// profiles have. Each is aligned as `diff --sample-type` would align it.

#pragma once

#include <vector>

#include "profiler/analysis/align.h"
#include "profiler/model/profile.h"

namespace tickwell {

// One for each shared type but the default.
std::vector<AlignedProfiles> AlignOtherTypes(const Profile& before,
                                             const Profile& after);

}  // namespace tickwell
