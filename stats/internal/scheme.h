// What a record needs beyond TableStats to describe a table of any kind.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tickwell/stats/table_stats.h"

namespace tickwell::stats_internal {

// kGroups is Tickwell's own. The others count entries passed as its groups.
enum Scheme : uint32_t { kGroups, kChained, kLinear, kQuadratic };
inline constexpr const char* kSchemeNames[] = {"group", "chained", "linear",
                                               "quadratic"};

struct SchemeStats {
  Scheme scheme;
  // The rest is kept only for a runtime's own table.
  uint64_t peak_size;
  uint64_t distinct_hashes;  // An estimate, over all insertions.
  uint64_t capacity_after[TableStats::kSteps];  // Summed over the growths.
};

// The entry of LookupStats::by_load. A chained table may hold many keys a
// bucket, and one group costs the same to probe however full it is.
inline uint64_t LoadBand(Scheme scheme, uint64_t size, uint64_t capacity) {
  if (scheme == kGroups && capacity <= 15) return 0;
  const uint64_t whole = scheme == kChained || size > capacity
                             ? size + (scheme == kChained ? capacity : 0)
                             : capacity;
  return size * LookupStats::kLoads / (whole + 1);
}

inline double MiddleOfLoadBand(Scheme scheme, size_t band) {
  const double share = (static_cast<double>(band) + 0.5) / LookupStats::kLoads;
  return scheme == kChained ? share / (1 - share) : share;
}

}  // namespace tickwell::stats_internal
