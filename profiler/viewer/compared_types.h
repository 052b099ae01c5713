// A comparison weighs one sample type, but its page offers every type that both
// profiles have. Each is aligned as `diff --sample-type` would align it.

#pragma once

#include <optional>
#include <vector>

#include "profiler/analysis/align.h"
#include "profiler/model/profile.h"

namespace tickwell {

// One for each shared type but the default.
std::vector<AlignedProfiles> AlignOtherTypes(const Profile& before,
                                             const Profile& after);

// Leaves `aligned` with a column of weights for its own type, and one for each
// of `others`. Columns of variances follow them. Returns, for each type, the
// column of its variances, if its counts of samples do not give its noise.
std::vector<std::optional<size_t>> JoinTypes(
    AlignedProfiles& aligned, std::vector<AlignedProfiles> others);

}  // namespace tickwell
