// Judges a table's statistics against those of an ideal hash.

#pragma once

#include "tickwell/stats/internal/ideal.h"
#include "tickwell/stats/table_stats.h"

namespace tickwell {

struct TableVerdict {
  bool healthy;
  // "healthy", "too-few-keys", "constant-hash", "few-hash-bits",
  // "equal-hashes", "deleted-slots" or "clustering".
  const char* cause;
  const char* text;
};

inline TableVerdict Judge(const TableStats& stats) {
  using stats_internal::Cost;
  if (stats.insertions.count < 32) {
    return {true, "too-few-keys", "too few keys to judge"};
  }
  const Cost measured = stats_internal::MeasuredCost(stats.insertions);
  const Cost ideal = stats_internal::IdealCost(stats.insertions, false);
  // Each group examined brings its share of chance tag matches.
  const double chance = (1 + measured.groups_passed) * 15 / 255;
  if (measured.wrong_comparisons > 2 * chance + 0.4) {
    const int varying = 64 - __builtin_popcountll(stats.stuck_bits());
    if (varying == 0) {
      return {false, "constant-hash",
              "every key has the same hash, so a lookup is a linear search"};
    }
    if (varying < 40 && uint64_t{1} << varying < stats.size / stats.tables) {
      return {false, "few-hash-bits",
              "too few bits of the hash vary to tell this many keys apart"};
    }
    return {false, "equal-hashes",
            "many keys share a hash; it may ignore part of the key, or combine "
            "fields so that they cancel"};
  }
  if (measured.groups_passed > 3 * ideal.groups_passed + 1) {
    if (stats.deleted > 0) {
      return {false, "deleted-slots",
              "erasing and inserting in a nearly full table lengthens probes; "
              "lower the high load factor"};
    }
    return {false, "clustering",
            "hashes differ but crowd into few groups; their top bits are "
            "uneven, or keys came in the order of a table with the same salt"};
  }
  return {true, "healthy", "probes are close to those of an ideal hash"};
}

}  // namespace tickwell
