#pragma once

#include <string>
#include <string_view>

#include "profiler/base/result.h"

namespace tickwell {

bool IsGzipped(std::string_view bytes);

Result<std::string> Gzip(std::string_view bytes);

// Reads every member. Refuses to unpack more than kMaxInputBytes, or more than
// both 128 MiB and 400 times the packed size.
Result<std::string> Gunzip(std::string_view packed);

}  // namespace tickwell
