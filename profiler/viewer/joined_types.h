// Puts comparisons of one pair of profiles, each by another sample type, into
// the one profile that a page holds.

#pragma once

#include <optional>
#include <vector>

#include "profiler/analysis/align.h"

namespace tickwell {

// Leaves `aligned` with a column of weights for its own type, and one for each
// of `others`. Columns of variances follow them. Returns, for each type, the
// column of its variances, if its counts of samples do not give its noise.
std::vector<std::optional<size_t>> JoinTypes(
    AlignedProfiles& aligned, std::vector<AlignedProfiles> others);

}  // namespace tickwell
