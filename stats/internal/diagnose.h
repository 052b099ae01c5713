// Finds what, if anything, is wrong with a table.

#pragma once

#include <cstdint>

#include "tickwell/stats/internal/ideal.h"
#include "tickwell/stats/internal/scheme.h"

namespace tickwell::stats_internal {

// Those after kTooFewKeys are faults.
enum Cause : uint32_t {
  kHealthy,
  kTooFewKeys,
  kConstantHash,
  kFewHashBits,
  kEqualHashes,
  kDeletedSlots,
  kClustering,
  kStuckLowBits,
  kUnevenBuckets,
  kOverloaded,
};

struct CauseWords {
  const char* name;
  const char* text;
};
inline constexpr CauseWords kCauseWords[] = {
    {"healthy", "probes are close to those of an ideal hash"},
    {"too-few-keys", "too few keys to judge"},
    {"constant-hash",
     "every key has the same hash, so a lookup is a linear search"},
    {"few-hash-bits",
     "too few bits of the hash vary to tell this many keys apart"},
    {"equal-hashes",
     "many keys share a hash; it may ignore part of the key, or combine "
     "fields so that they cancel"},
    {"deleted-slots",
     "erasing and inserting in a nearly full table lengthens probes; "
     "lower the high load factor"},
    {"clustering",
     "hashes differ but crowd into few groups; their low bits are uneven, or "
     "keys came in the order of a table with the same salt"},
    {"stuck-low-bits",
     "some low bits of the hash never change, so a table that masks the hash "
     "leaves buckets unused"},
    {"clustering",
     "most hashes differ, but they crowd into few buckets; the bits that "
     "choose the bucket are uneven"},
    {"overloaded",
     "the hash is sound, but the table is too full; grow it sooner"},
};

inline Cause WhyHashesAreEqual(const TableStats& stats, uint64_t size) {
  const int varying = 64 - __builtin_popcountll(stats.stuck_bits());
  if (varying == 0) return kConstantHash;
  const bool are_few =
      varying < 40 && uint64_t{1} << varying < size / stats.tables;
  return are_few ? kFewHashBits : kEqualHashes;
}

inline Cause DiagnoseGroups(const TableStats& stats) {
  const Cost measured = MeasuredCost(stats.insertions);
  // Each group examined brings its share of chance tag matches, which is
  // greatest where a hash fills only a byte of the tag.
  const double chance = (1 + measured.groups_passed) * 15 / 255;
  if (measured.wrong_comparisons > 2 * chance + 0.4) {
    return WhyHashesAreEqual(stats, stats.size);
  }
  // The first test spares nearly every table the simulation.
  if (measured.groups_passed > 1 &&
      measured.groups_passed >
          3 * IdealCost(kGroups, stats.insertions, false).groups_passed + 1) {
    return stats.deleted > 0 ? kDeletedSlots : kClustering;
  }
  return kHealthy;
}

inline Cause DiagnoseOthers(const TableStats& stats, const SchemeStats& more) {
  const double measured = MeasuredCost(stats.insertions).groups_passed;
  const double ideal =
      IdealCost(more.scheme, stats.insertions, false).groups_passed;
  // Runs of full slots make open addressing vary far more than chains do.
  const bool is_chained = more.scheme == kChained;
  const double excess = measured - (is_chained ? 1.5 : 2) * ideal - 0.1;
  const double spread = (is_chained ? 3 : 8) * (1 + ideal);
  if (excess < 0 ||
      excess * excess * static_cast<double>(stats.insertions.count) <
          spread * spread) {
    return measured > (is_chained ? 4 : 16) && ideal > (is_chained ? 4 : 16)
               ? kOverloaded
               : kHealthy;
  }
  if (5 * more.distinct_hashes < 4 * more.peak_size) {
    return WhyHashesAreEqual(stats, more.peak_size);
  }
  const uint64_t capacity = stats.capacity / stats.tables;
  const bool may_mask = capacity != 0 && (capacity & (capacity - 1)) == 0;
  if (stats.stuck_bits() == ~uint64_t{0}) return kConstantHash;
  return may_mask && (stats.stuck_bits() & (capacity - 1)) != 0
             ? kStuckLowBits
             : kUnevenBuckets;
}

// Rests on insertions, because each key makes one and hot keys cannot sway it.
inline Cause Diagnose(const TableStats& stats, const SchemeStats& more) {
  if (stats.insertions.count < 32) return kTooFewKeys;
  return more.scheme == kGroups ? DiagnoseGroups(stats)
                                : DiagnoseOthers(stats, more);
}

}  // namespace tickwell::stats_internal
