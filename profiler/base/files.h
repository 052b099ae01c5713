// Whole-file input and atomic output. The path "-" is standard input or output.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "profiler/base/result.h"

namespace tickwell {

inline constexpr size_t kMaxInputBytes = size_t{4} << 30;

// Refuses a file larger than `max_bytes`, a regular one before reading it.
Result<std::string> ReadFile(const std::string& path,
                             size_t max_bytes = kMaxInputBytes);

// Leaves `path` either as it was or holding all of `bytes`. A symbolic link is
// followed; a device or a pipe is written directly.
Status WriteFile(const std::string& path, std::string_view bytes);

// Whether WriteFile can be expected to succeed. Changes nothing.
Status CheckWritable(const std::string& path);

// Returns false, with errno set, if not all of `bytes` could be written.
bool WriteAll(int fd, std::string_view bytes);

}  // namespace tickwell
