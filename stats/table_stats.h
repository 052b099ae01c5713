// What a table has counted, or several tables of one name together.
//
// A lookup examines one or more groups of 15 slots: its probe length. A
// collision is a step that it wasted: a group that it had to go past, or a
// comparison with the wrong key.

#pragma once

#include <cstddef>
#include <cstdint>

namespace tickwell {

struct LookupStats {
  static constexpr size_t kLengths = 16;
  static constexpr size_t kLoads = 32;

  uint64_t count;
  uint64_t groups_passed;
  uint64_t wrong_comparisons;
  // Entry i counts probe length i + 1; the last also counts all longer ones.
  uint64_t by_length[kLengths];
  // Fewer than 5 collisions, fewer than 25, and 25 or more.
  uint64_t by_collisions[3];
  // By the table's load at the time, in 32nds.
  uint64_t by_load[kLoads];
};

struct GrowthStats {
  uint64_t count;
  uint64_t size;             // Summed over the growths, as is
  uint64_t capacity_before;  // this.
  uint64_t nanoseconds;
};

struct TableStats {
  static constexpr size_t kSteps = 32;

  uint64_t tables;
  uint64_t size;
  uint64_t capacity;
  uint64_t deleted;
  uint64_t bytes;
  uint64_t growths;
  uint64_t other_rebuilds;  // To shrink, to clear deleted slots, or on request.
  uint64_t rebuild_nanoseconds;  // Of both kinds.

  LookupStats hits;
  LookupStats misses;
  // The misses that were looking for room. Each key makes one, so a few hot
  // keys cannot sway them.
  LookupStats insertions;

  // Entry i is for growth to 15 << i slots. Growth to 7 has none.
  GrowthStats growth[kSteps];

  // The bits seen set, and seen clear, in the hashes of inserted keys.
  uint64_t hash_ones;
  uint64_t hash_zeros;

  // The hash bits that were the same for every key.
  uint64_t stuck_bits() const { return hash_ones ^ hash_zeros; }
};

}  // namespace tickwell
