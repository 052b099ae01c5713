#pragma once

#include <string_view>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Whether binary data starts as profile.proto does.
bool LooksLikePprof(std::string_view bytes);

// `bytes` are already unpacked. `name` is for messages.
Result<Profile> DecodePprof(std::string_view bytes, std::string_view name);

}  // namespace tickwell
