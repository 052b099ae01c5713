// What a profile gets unless it asks, from the C API or from `tickwell record`.

#pragma once

#include <cstdint>

namespace tickwell {

inline constexpr uint32_t kDefaultMaxDepth = 1024;
inline constexpr uint32_t kDefaultMemoryLimitMb = 256;
inline constexpr uint32_t kDefaultAllocationInterval = 512 << 10;

}  // namespace tickwell
