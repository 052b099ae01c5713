// The boundary between the host and the library: no exception crosses it, and
// errno is the same on both sides.

#pragma once

#include <cerrno>
#include <new>
#include <string_view>

#include "profiler/record/os/library_scope.h"
#include "profiler/record/refusal.h"
#include "profiler/record/stream/sized.h"
#include "profiler/record/vm_roster.h"
#include "tickwell/tickwell.h"

namespace tickwell::api {

using Outcome = OrRefusal<void>;

// Keeps the message for tw_last_error, and returns `status`.
tw_status SetLastError(tw_status status, const char* function,
                       std::string_view message) noexcept;

template <typename Body>
tw_status Guard(const char* function, Body body) noexcept {
  const LibraryScope scope;
  const int saved_errno = errno;
  tw_status status = TW_OK;
  try {
    if (const Outcome outcome = body(); !outcome) {
      status = SetLastError(outcome.error().status, function,
                            outcome.error().message);
    }
  } catch (const std::bad_alloc&) {
    status = SetLastError(TW_OUT_OF_MEMORY, function, "out of memory");
  } catch (const std::exception& error) {
    status = SetLastError(TW_UNAVAILABLE, function, error.what());
  }
  errno = saved_errno;
  return status;
}

inline tl::unexpected<Refusal> Invalid(std::string_view cause) {
  return Refuse(TW_INVALID_ARGUMENT, "{}", cause);
}
inline tl::unexpected<Refusal> NullArgument() {
  return Invalid("an argument is null");
}

// Null gives the defaults.
template <typename Struct>
OrRefusal<Struct> ReadSized(const Struct* given) {
  if (given == nullptr) return Struct{};
  if (const std::optional<Struct> copy = CopySized(given)) return *copy;
  return Invalid("a struct's `size` is not set to its sizeof");
}

}  // namespace tickwell::api
