// Result<T> is a value or a message for the user. A message about bad input
// names the file, the place and the cause:
//   app.folded:12: expected a sample count, found "3x"
//
// In a host, move a Result and never copy it: tl::expected copies inside a
// noexcept function, so running out of memory there would abort.

#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>

namespace tickwell {

struct Error {
  std::string message;
};

template <typename T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

template <typename... Args>
tl::unexpected<Error> Fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(
      Error{fmt::format(format, std::forward<Args>(args)...)});
}

// "cannot open a.tw: No such file or directory", from the current errno.
inline tl::unexpected<Error> FailWithErrno(std::string_view action,
                                           std::string_view subject) {
  const int cause = errno;
  return Fail("cannot {} {}: {}", action, subject,
              std::generic_category().message(cause));
}

}  // namespace tickwell

// Returns from the calling function if a Result or Status holds an error.
#define TW_RETURN_IF_ERROR(expression)                      \
  do {                                                      \
    if (const auto& tw_result = (expression); !tw_result) { \
      return tl::unexpected(tw_result.error());             \
    }                                                       \
  } while (false)
