// The URL form of a list of transforms, such as "f-js-0w3~mf-12", which is the
// Firefox Profiler's. Its numbers are the ids of one profile's functions and
// resources. docs/transforms.md has the grammar.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/analysis/transform.h"
#include "profiler/base/result.h"

namespace tickwell {

// Of all the paths in one string together, once their runs are expanded.
inline constexpr size_t kMaxUrlPathFunctions = size_t{1} << 24;

// Adds the functions of collapsed resources to `profile`. An error names the
// entry that is wrong.
Result<std::vector<Transform>> ParseTransformUrl(std::string_view text,
                                                 Profile& profile);

std::string TransformUrl(std::span<const Transform> transforms);

}  // namespace tickwell
