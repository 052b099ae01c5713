// Pages about hash tables, made from the JSON of a statistics dump or of
// `tickwell hash`.

#pragma once

#include <string>
#include <string_view>

#include "profiler/base/result.h"

namespace tickwell {

inline constexpr size_t kMaxTableReportBytes = size_t{64} << 20;

// Also true of a dump that is text or empty, so that the error can say what to
// do.
bool LooksLikeTableReport(std::string_view bytes);

// `text` is a ranking, or any number of dumps among other lines.
// `name` is for messages, which give the place of what is wrong in the JSON.
Result<std::string> TableReportPage(std::string_view text,
                                    std::string_view name);

}  // namespace tickwell
