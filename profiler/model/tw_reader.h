// Reads a .tw file (docs/file-format.md). Its parts are merged.
//
// A part that is cut is read up to the cut. That, and a part without an end,
// are told in Recording::warnings. Damage is an error with a byte offset.

#pragma once

#include <string_view>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

inline constexpr std::string_view kUnfinishedWarning =
    "the recording is unfinished: its process was killed or is still running, "
    "so its last second may be missing";

// Also true of a file that is cut inside its magic number.
bool LooksLikeTw(std::string_view bytes);

// `name` is for messages. The result has at least one weight type.
Result<Profile> DecodeTw(std::string_view bytes, std::string_view name);

}  // namespace tickwell
