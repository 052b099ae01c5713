#pragma once

#include <string_view>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Whether the first line has a semicolon and ends in a count, whatever else its
// root's name may look like.
bool StartsWithFoldedStack(std::string_view text);

// Reads lines of "root;...;leaf count" as one thread. Two counts on every line
// become two weight types. `name` is for messages.
Result<Profile> DecodeFolded(std::string_view text, std::string_view name);

}  // namespace tickwell
