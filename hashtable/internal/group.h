// A group is 15 slots, described by 16 control bytes that are probed at once:
//
//   | tag 0 | tag 1 | ... | tag 14 | overflow |
//
// A tag is 0 for a free slot, and otherwise the low byte of its key's hash. A
// key that finds a group full sets one of the 8 overflow bits, chosen by its
// hash, and moves on. A lookup goes past a group only if its own bit is set, so
// most misses end in the first group even when that is full. Boost.Unordered
// showed the worth of this scheme.
//
//   hash:  | first group (top bits) ...   | tag (8; the low 3 pick the bit) |

#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__SSE2__) && !defined(TICKWELL_PORTABLE_GROUPS)
#include "tickwell/hashtable/internal/match_sse2.h"
namespace tickwell::table_internal {
using Matcher = Sse2Matcher;
}
#elif defined(__AARCH64EL__) && !defined(TICKWELL_PORTABLE_GROUPS)
#include "tickwell/hashtable/internal/match_neon.h"
namespace tickwell::table_internal {
using Matcher = NeonMatcher;
}
#else
#include "tickwell/hashtable/internal/match_portable.h"
namespace tickwell::table_internal {
using Matcher = PortableMatcher;
}
#endif

namespace tickwell::table_internal {

inline constexpr size_t kGroupSlots = 15;

// Bit i stands for slot i of a group.
using SlotMask = uint32_t;
inline constexpr SlotMask kAllSlots = (1u << kGroupSlots) - 1;

[[gnu::always_inline]] inline size_t FirstSlot(SlotMask mask) {
  return static_cast<size_t>(__builtin_ctzll(mask));
}

// One load both avoids the free tag and repeats the byte for the matcher.
inline constexpr struct TagPatterns {
  constexpr TagPatterns() {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      of[byte] = (byte == 0 ? 1 : byte) * 0x01010101;
    }
  }
  uint32_t of[256] = {};
} kTagPatterns;

[[gnu::always_inline]] inline uint8_t TagOf(uint64_t hash) {
  return static_cast<uint8_t>(kTagPatterns.of[hash & 0xff]);
}

struct alignas(16) Group {
  [[gnu::always_inline]] SlotMask Candidates(uint64_t hash) const {
    return Matcher::Match(bytes, kTagPatterns.of[hash & 0xff]) & kAllSlots;
  }
  [[gnu::always_inline]] SlotMask Free() const {
    return Matcher::Match(bytes, 0) & kAllSlots;
  }
  [[gnu::always_inline]] SlotMask Occupied() const {
    return Free() ^ kAllSlots;
  }

  [[gnu::always_inline]] bool Overflowed(uint64_t hash) const {
    return (uint32_t{bytes[kGroupSlots]} >> (hash & 7) & 1) != 0;
  }
  bool EverOverflowed() const { return bytes[kGroupSlots] != 0; }
  void MarkOverflow(uint64_t hash) {
    bytes[kGroupSlots] |= static_cast<uint8_t>(1u << (hash & 7));
  }

  uint8_t bytes[kGroupSlots + 1];
};

// What a table without memory probes. It is never written.
inline constexpr Group kEmptyGroup = {};

}  // namespace tickwell::table_internal
