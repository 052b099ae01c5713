// An error with the status that the C API returns for it.

#pragma once

#include <string>

#include "profiler/base/result.h"
#include "tickwell/tickwell.h"

namespace tickwell {

struct Refusal {
  tw_status status;
  std::string message;
};
template <typename T>
using OrRefusal = tl::expected<T, Refusal>;

template <typename... Args>
tl::unexpected<Refusal> Refuse(tw_status status,
                               fmt::format_string<Args...> format,
                               Args&&... args) {
  return tl::unexpected(
      Refusal{status, fmt::format(format, std::forward<Args>(args)...)});
}

}  // namespace tickwell
