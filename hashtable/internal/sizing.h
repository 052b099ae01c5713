// Sizing decides when a table is rebuilt, at what size, and with what salt.
//
// Erasing leaves overflow bits behind, which lengthen misses. Instead of making
// every erasure pay, insertions count the full groups that they pass, and the
// table is rebuilt at the same size once that work outweighs a rebuild.

#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "tickwell/hashtable/hash.h"
#include "tickwell/hashtable/internal/layout.h"
#include "tickwell/hashtable/internal/memory.h"

namespace tickwell::table_internal {

// Never 0, which stands for a salt not yet chosen.
inline uint64_t SpreadSalt(uint64_t seed) { return HashValues(seed) | 1; }

// Differs between tables by a count, and between runs by address randomisation.
inline uint64_t NewSalt() {
  static uint64_t count = 0;
  return SpreadSalt(
      HashValues(&count, __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED)));
}

struct Sizing {
  // 14 keys a group: the table doubles where one with 16 slots and a load of
  // 7/8 would.
  static constexpr float kMaxLoad = 14.0f / 15;
  static constexpr float kMinHighLoad = 0.1f;

  size_t MaxSize(size_t groups) const {
    const double slots = static_cast<double>(groups * kGroupSlots);
    return static_cast<size_t>(slots * high_load + 1e-4);
  }

  size_t GroupsFor(size_t size, size_t max_groups) const {
    if (size == 0) return 0;
    size_t groups = 1;
    for (; MaxSize(groups) < size; groups *= 2) {
      if (groups == max_groups) Throw<std::length_error>("table too large");
    }
    return groups;
  }

  static size_t GroupsWithSlots(size_t slots, size_t max_groups) {
    const size_t groups = slots / kGroupSlots + (slots % kGroupSlots != 0);
    if (groups > max_groups) Throw<std::length_error>("table too large");
    return groups == 0 ? 0 : std::bit_ceil(groups);
  }

  // The number of groups with which to take one more key.
  size_t GroupsForInsert(size_t groups, size_t size, size_t max_groups) const {
    const bool fits = size < MaxSize(groups) && size >= shrink_below;
    return fits ? groups : GroupsFor(size + 1, max_groups);
  }

  // Keys that arrive in the order of another table with the same salt crowd
  // into few groups, and would at every size. A new salt ends that.
  uint64_t NextSalt(uint64_t salt, size_t groups) const {
    if (salt == 0) return NewSalt();
    return overflows > 8 * groups ? SpreadSalt(salt) : salt;
  }

  // After a rebuild whose own insertions passed `passed` full groups.
  void Restart(size_t groups, size_t passed) {
    overflows = passed;
    reserved = 0;
    shrink_below =
        groups <= 1 ? 0
                    : static_cast<size_t>(
                          static_cast<double>(groups * kGroupSlots) * low_load);
    Postpone(groups);
  }
  void Postpone(size_t groups) {
    review_at = MaxSize(groups);
    overflow_limit = 3 * overflows + 2 * groups;
  }

  // An insertion at this size or above first considers a rebuild.
  size_t review_at = 0;
  size_t shrink_below = 0;
  // Below this size nothing is rebuilt. An erasure ends the promise.
  size_t reserved = 0;
  size_t overflows = 0;
  size_t overflow_limit = 0;
  float low_load = 0;
  float high_load = kMaxLoad;
};

}  // namespace tickwell::table_internal
