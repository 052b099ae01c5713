// What lookups would cost with an ideal hash. Probing by groups with overflow
// bits has no handy closed form, so a table of random keys is simulated, once.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tickwell/stats/table_stats.h"

namespace tickwell::stats_internal {

// Means and shares per lookup, or their sums while being gathered.
struct Cost {
  void Add(const Cost& other, double weight) {
    count += weight * other.count;
    groups_passed += weight * other.groups_passed;
    wrong_comparisons += weight * other.wrong_comparisons;
    for (size_t i = 0; i < LookupStats::kLengths; ++i) {
      by_length[i] += weight * other.by_length[i];
    }
    for (size_t i = 0; i < 3; ++i) {
      by_collisions[i] += weight * other.by_collisions[i];
    }
  }
  Cost PerLookup() const {
    Cost mean;
    if (count > 0) mean.Add(*this, 1 / count);
    return mean;
  }
  void Count(size_t passed, size_t wrong) {
    constexpr size_t kLongest = LookupStats::kLengths - 1;
    count += 1;
    groups_passed += static_cast<double>(passed);
    wrong_comparisons += static_cast<double>(wrong);
    by_length[passed < kLongest ? passed : kLongest] += 1;
    by_collisions[passed + wrong < 5 ? 0 : passed + wrong < 25 ? 1 : 2] += 1;
  }

  double count = 0;
  double groups_passed = 0;
  double wrong_comparisons = 0;
  double by_length[LookupStats::kLengths] = {};
  double by_collisions[3] = {};
};

class IdealTable {
 public:
  IdealTable() {
    Cost all_hits;
    for (size_t load = 0; load < LookupStats::kLoads; ++load) {
      // The middle of the band, but no fuller than a table gets.
      const size_t middle =
          kGroups * 15 * (2 * load + 1) / (2 * LookupStats::kLoads);
      while (all_hits.count < static_cast<double>(middle) &&
             all_hits.count < kGroups * 14) {
        Probe(true, all_hits);  // Finding a key retraces its insertion.
      }
      hits[load] = all_hits.PerLookup();
      Cost some_misses;
      for (int i = 0; i < 2048; ++i) Probe(false, some_misses);
      misses[load] = some_misses.PerLookup();
    }
  }

  Cost hits[LookupStats::kLoads];
  Cost misses[LookupStats::kLoads];

 private:
  static constexpr size_t kGroups = 1024;
  struct Group {
    uint8_t tags[15];
    uint8_t size;
    uint8_t overflow;
  };

  void Probe(bool inserting, Cost& cost) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    const auto tag = static_cast<uint8_t>(random_ >> 56);
    const auto bit = static_cast<uint8_t>(1 << (tag & 7));
    size_t position = random_ >> 40;
    size_t wrong = 0;
    for (size_t passed = 0;; position += ++passed) {
      Group& group = groups_[position % kGroups];
      for (size_t i = 0; i < group.size; ++i) wrong += group.tags[i] == tag;
      if (inserting ? group.size < 15 : (group.overflow & bit) == 0) {
        if (inserting) group.tags[group.size++] = tag;
        return cost.Count(passed, wrong);
      }
      if (inserting) group.overflow |= bit;
    }
  }

  Group groups_[kGroups] = {};
  uint64_t random_ = 1;
};

inline Cost MeasuredCost(const LookupStats& lookups) {
  Cost sum = {static_cast<double>(lookups.count),
              static_cast<double>(lookups.groups_passed),
              static_cast<double>(lookups.wrong_comparisons)};
  for (size_t i = 0; i < LookupStats::kLengths; ++i) {
    sum.by_length[i] = static_cast<double>(lookups.by_length[i]);
  }
  for (size_t i = 0; i < 3; ++i) {
    sum.by_collisions[i] = static_cast<double>(lookups.by_collisions[i]);
  }
  return sum.PerLookup();
}

// At the loads at which `lookups` took place.
inline Cost IdealCost(const LookupStats& lookups, bool are_hits) {
  static const IdealTable ideal;
  Cost sum;
  for (size_t load = 0; load < LookupStats::kLoads; ++load) {
    sum.Add((are_hits ? ideal.hits : ideal.misses)[load],
            static_cast<double>(lookups.by_load[load]));
  }
  return sum.PerLookup();
}

}  // namespace tickwell::stats_internal
