#pragma once

#include <string_view>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

bool LooksLikePerfScript(std::string_view text);

// `name` is for messages.
Result<Profile> DecodePerfScript(std::string_view text, std::string_view name);

}  // namespace tickwell
