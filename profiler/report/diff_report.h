// The text and JSON forms of a comparison; see docs/commands/diff.md.

#pragma once

#include <optional>
#include <string>

#include "profiler/analysis/diff.h"

namespace tickwell {

// Without `top`, text lists kDefaultTop functions and JSON all of them.
std::string DiffText(const AlignedProfiles& aligned,
                     const Comparison& comparison, std::optional<size_t> top);
std::string DiffJson(const AlignedProfiles& aligned,
                     const Comparison& comparison, std::optional<size_t> top);

// One line that names what grew by more than `percent`; nothing if all is well.
std::optional<std::string> DescribeRegressions(const Profile& profile,
                                               const Comparison& comparison,
                                               double percent);

}  // namespace tickwell
