// Recognises a function of one profile in another, made from another build.

#pragma once

#include <optional>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

// For each function of `before`, the one that it is in `after`, if any. No two
// get the same one.
//
// Addresses play no part, and lines only tell apart functions of one name in
// one file. A file may have moved to another folder, and a function whose name
// is unique in both profiles may have moved anywhere.
std::vector<std::optional<FunctionId>> MatchFunctions(const Profile& before,
                                                      const Profile& after);

}  // namespace tickwell
