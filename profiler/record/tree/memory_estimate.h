// What a growing profile costs in memory, reckoned from its rows.
//
// The allocator cannot say, since without mimalloc it is the host's. Each
// figure covers a row, its slots in indexes and caches, and the room that an
// array takes while it doubles.

#pragma once

#include <cstddef>

#include "profiler/model/profile.h"

namespace tickwell {

inline constexpr size_t kTimedRowBytes = 96;
inline constexpr size_t kMergedRowBytes = 224;
inline constexpr size_t kMarkerBytes = 96;
inline constexpr size_t kLiveBlockBytes = 320;

inline size_t EstimateTextBytes(const StringTable& strings) {
  return 80 * strings.size() + strings.text_bytes();
}

inline size_t EstimateTableBytes(const Profile& profile) {
  return 64 * profile.stacks.size() + 288 * profile.frames.size() +
         256 * profile.functions.size() + 64 * profile.resources.size() +
         192 * profile.label_sets.size() + 1536 * profile.threads.size() +
         EstimateTextBytes(profile.strings);
}

}  // namespace tickwell
