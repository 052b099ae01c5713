// Reads the API's structs that start with their size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>

#include "tickwell/tickwell.h"

namespace tickwell {

// A struct's size in the release that brought it. A later field must lie past
// that size, since a caller's padding may hold anything.
template <typename Struct>
inline constexpr size_t kFirstSize = sizeof(Struct);
template <>
inline constexpr size_t kFirstSize<tw_function> = offsetof(tw_function, column);
template <>
inline constexpr size_t kFirstSize<tw_vm_options> = offsetof(tw_vm_options,
                                                             list);
template <>
inline constexpr size_t kFirstSize<tw_code> = offsetof(tw_code, columns);

// Fields that the caller's header lacks are zero, and those of a later header
// are ignored. Nothing if its size is too small for any release.
template <typename Struct>
std::optional<Struct> CopySized(const Struct* given) {
  size_t size = 0;
  std::memcpy(&size, given, sizeof(size));
  if (size < kFirstSize<Struct>) return std::nullopt;
  Struct copy = {};
  std::memcpy(&copy, given, std::min(size, sizeof(copy)));
  return copy;
}

}  // namespace tickwell
