// Pages about hash tables, made from the JSON of a statistics dump or of
// `tickwell hash`.

#pragma once

#include <string>
#include <string_view>

#include "profiler/base/result.h"

namespace tickwell {

inline constexpr size_t kMaxTableReportBytes = size_t{64} << 20;

// Looks only at the start of `bytes`.
bool LooksLikeTableReport(std::string_view bytes);

// `name` is for messages, which give the place of what is wrong in the JSON.
Result<std::string> TableReportPage(std::string_view json,
                                    std::string_view name);

}  // namespace tickwell
