// Reads a profile in any format of docs/formats.md. The content tells the
// format, and whether it is gzipped; a file's name plays no part.
//
// The result has at least one weight type, and every thread has a column for
// each. An error names the file, the place and the cause.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

inline constexpr size_t kMaxMergedTimelineRows = 500'000;

// What a merge of several files does with the times of samples, and markers.
// Without them it needs memory only for distinct stacks.
enum class Timeline {
  kKeptIfSmall,  // Dropped, with a warning, past kMaxMergedTimelineRows.
  kKept,
  kDropped,
};

struct LoadOptions {
  // The weight type that becomes the default, such as "alloc_space". Every
  // profile has "samples". Empty keeps the file's own choice, unless that type
  // has no weight and another has.
  std::string sample_type;
  Timeline timeline = Timeline::kKeptIfSmall;
};

// The path "-" is standard input. Modules may still need symbols, as in an
// unfinished recording or samply's files.
Result<Profile> LoadProfile(const std::string& path,
                            const LoadOptions& options = {});

// The merge of one or more files. `before_file` is told each one's index.
Result<Profile> LoadProfiles(
    std::span<const std::string> paths, const LoadOptions& options = {},
    const std::function<void(size_t)>& before_file = {});

// For a file that is already in memory. `name` is for messages.
Result<Profile> DecodeProfile(std::string bytes, std::string_view name,
                              const LoadOptions& options = {});

}  // namespace tickwell
