// What lookups would cost with an ideal hash. Probing by groups with overflow
// bits has no handy closed form, so a table of random keys is simulated, once,
// and the other schemes likewise.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tickwell/stats/internal/scheme.h"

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

template <Scheme kScheme>
class IdealTable {
 public:
  // At the loads at which `lookups` took place.
  static Cost CostOf(const LookupStats& lookups, bool are_hits) {
    static const IdealTable ideal;
    Cost sum;
    for (size_t band = 0; band < LookupStats::kLoads; ++band) {
      sum.Add((are_hits ? ideal.hits_ : ideal.misses_)[band],
              static_cast<double>(lookups.by_load[band]));
    }
    return sum.PerLookup();
  }

 private:
  static constexpr size_t kBuckets = kScheme == kGroups ? 1024 : 8192;
  static constexpr size_t kBucketSlots = kScheme == kGroups ? 15 : 1;
  struct Bucket {
    uint16_t size;
    uint16_t overflow;
  };

  IdealTable() {
    Cost all_hits;
    for (size_t band = 0; band < LookupStats::kLoads; ++band) {
      const double size =
          kBuckets * kBucketSlots * MiddleOfLoadBand(kScheme, band);
      // No fuller than a table of groups gets.
      while (all_hits.count < size &&
             (kScheme != kGroups || all_hits.count < kBuckets * 14)) {
        Probe(true, all_hits);  // Finding a key retraces its insertion.
      }
      hits_[band] = all_hits.PerLookup();
      Cost some_misses;
      for (int i = 0; i < 2048; ++i) Probe(false, some_misses);
      misses_[band] = some_misses.PerLookup();
    }
  }

  uint64_t Random() {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return random_ >> 32;
  }

  void Probe(bool inserting, Cost& cost) {
    size_t position = Random();
    const auto bit = static_cast<uint16_t>(1 << Random() % 16);
    size_t wrong = 0;
    for (size_t passed = 0;; position += kScheme == kLinear ? 1 : passed) {
      Bucket& bucket = buckets_[position % kBuckets];
      bool ends = bucket.size < kBucketSlots;
      if constexpr (kScheme == kChained) {
        passed = bucket.size;
        ends = true;
      } else if constexpr (kScheme == kGroups) {
        wrong += Random() % (1 << 15) < bucket.size;  // A tag has 15 bits.
        if (!inserting) ends = (bucket.overflow & bit) == 0;
      }
      if (ends) {
        if (inserting) ++bucket.size;
        return cost.Count(passed, wrong);
      }
      if (inserting) bucket.overflow |= bit;
      ++passed;
    }
  }

  Cost hits_[LookupStats::kLoads];
  Cost misses_[LookupStats::kLoads];
  Bucket buckets_[kBuckets] = {};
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

inline Cost IdealCost(Scheme scheme, const LookupStats& lookups,
                      bool are_hits) {
  switch (scheme) {
    case kChained:
      return IdealTable<kChained>::CostOf(lookups, are_hits);
    case kLinear:
      return IdealTable<kLinear>::CostOf(lookups, are_hits);
    case kQuadratic:
      return IdealTable<kQuadratic>::CostOf(lookups, are_hits);
    default:
      return IdealTable<kGroups>::CostOf(lookups, are_hits);
  }
}

}  // namespace tickwell::stats_internal
