// A Record holds one table's counters, away from the table: a dump never reads
// a table, and a frozen table is never written to.
//
// Threads: counters are relaxed atomics, added to without a lock prefix.
// Concurrent readers of one table may therefore lose a count, but never race.

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "tickwell/stats/internal/diagnose.h"

namespace tickwell::stats_internal {

[[gnu::always_inline]] inline uint64_t Read(const uint64_t& counter) {
  return __atomic_load_n(&counter, __ATOMIC_RELAXED);
}
[[gnu::always_inline]] inline void Write(uint64_t& counter, uint64_t value) {
  __atomic_store_n(&counter, value, __ATOMIC_RELAXED);
}
[[gnu::always_inline]] inline void Add(uint64_t& counter, uint64_t amount) {
  Write(counter, Read(counter) + amount);
}

// Adds a struct that consists of counters, up to `bytes`, to another.
inline void AddCounters(void* total, const void* part, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(uint64_t); ++i) {
    static_cast<uint64_t*>(total)[i] +=
        Read(static_cast<const uint64_t*>(part)[i]);
  }
}

enum Outcome { kHit, kMiss, kInsertion, kOutcomes };

inline LookupStats& LookupsOf(TableStats& stats, int outcome) {
  return outcome == kHit    ? stats.hits
         : outcome == kMiss ? stats.misses
                            : stats.insertions;
}

struct Registry;

struct Record {
  [[gnu::always_inline]] void CountLookup(Outcome outcome, size_t passed,
                                          size_t wrong) {
    if (passed + wrong == 0) [[likely]] {
      Add(clean[outcome], 1);
    } else {
      CountCollisions(outcome, passed, wrong);
    }
  }

  // Only the table's writer stores what the next five do, so it may read those
  // counters plainly.
  [[gnu::always_inline]] void CountHash(uint64_t hash) {
    Write(stats.hash_ones, stats.hash_ones | hash);
    Write(stats.hash_zeros, stats.hash_zeros | ~hash);
  }
  [[gnu::always_inline]] void CountInsertion(uint64_t hash,
                                             bool in_deleted_slot,
                                             size_t size) {
    CountHash(hash);
    Write(stats.deleted, stats.deleted - in_deleted_slot);
    SetSize(size);
  }
  [[gnu::always_inline]] void CountErasure(bool leaves_deleted_slot,
                                           size_t size) {
    Add(stats.deleted, leaves_deleted_slot);
    SetSize(size);
  }
  void CountClearing() {
    Write(stats.deleted, 0);
    SetSize(0);
  }
  // Returns whether the table grew.
  bool CountRebuild(uint64_t capacity, uint64_t bytes, uint64_t elapsed_ns) {
    const uint64_t before = stats.capacity;
    const bool grew = before != 0 && capacity > before;
    if (before != 0) Add(grew ? stats.growths : stats.other_rebuilds, 1);
    const size_t step =
        capacity <= 15 ? 0 : std::bit_width((capacity - 1) / 15);
    if (grew && capacity > 7 && step < TableStats::kSteps) {
      Add(stats.growth[step].count, 1);
      Add(stats.growth[step].size, stats.size);
      Add(stats.growth[step].capacity_before, before);
      Add(stats.growth[step].nanoseconds, elapsed_ns);
      Add(more.capacity_after[step], capacity);
    }
    Add(stats.rebuild_nanoseconds, elapsed_ns);
    Write(stats.capacity, capacity);
    Write(stats.bytes, bytes);
    Write(stats.deleted, 0);
    StartBand();
    return grew;
  }

  void CountCollisions(Outcome outcome, size_t passed, size_t wrong) {
    constexpr size_t kLongest = LookupStats::kLengths - 1;
    const size_t collisions = passed + wrong;
    LookupStats& lookups = LookupsOf(stats, outcome);
    Add(lookups.count, 1);
    Add(lookups.groups_passed, passed);
    Add(lookups.wrong_comparisons, wrong);
    Add(lookups.by_length[passed < kLongest ? passed : kLongest], 1);
    Add(lookups.by_collisions[collisions < 5 ? 0 : collisions < 25 ? 1 : 2], 1);
  }

  [[gnu::always_inline]] void SetSize(size_t size) {
    Write(stats.size, size);
    if (size - band_start >= band_width) [[unlikely]] {
      StartBand();
    }
  }

  // Lookups are not filed by load one at a time, but whenever the size leaves a
  // narrow band.
  [[gnu::noinline]] void StartBand() {
    for (int outcome = 0; outcome < kOutcomes; ++outcome) {
      LookupStats& lookups = LookupsOf(stats, outcome);
      const uint64_t total = Read(lookups.count) + Read(clean[outcome]);
      Add(lookups.by_load[Read(load)], Unfiled(total, outcome));
      Write(filed[outcome], total);
    }
    const uint64_t size = Read(stats.size);
    const uint64_t capacity = Read(stats.capacity);
    const uint64_t reach = capacity / 64 + 8;
    band_start = size > reach ? size - reach : 0;
    band_width = size + reach - band_start;
    Write(load, LoadBand(more.scheme, size, capacity));
  }

  void AddTo(TableStats& total) const {
    AddCounters(&total, &stats, offsetof(TableStats, hash_ones));
    total.hash_ones |= Read(stats.hash_ones);
    total.hash_zeros |= Read(stats.hash_zeros);
    if (registry == nullptr) return;  // A sum has no lookups left to file.
    for (int outcome = 0; outcome < kOutcomes; ++outcome) {
      const uint64_t count = Read(clean[outcome]);
      const uint64_t others =
          Read(LookupsOf(const_cast<TableStats&>(stats), outcome).count);
      LookupStats& lookups = LookupsOf(total, outcome);
      lookups.count += count;
      lookups.by_length[0] += count;
      lookups.by_collisions[0] += count;
      lookups.by_load[Read(load)] += Unfiled(count + others, outcome);
    }
  }

  uint64_t Unfiled(uint64_t total, int outcome) const {
    const uint64_t before = Read(filed[outcome]);
    return total > before ? total - before : 0;
  }

  // Lookups without a collision are nearly all, and cost this one count.
  uint64_t clean[kOutcomes];
  uint64_t band_start;
  uint64_t band_width;
  TableStats stats;
  uint64_t load;
  uint64_t filed[kOutcomes];
  uint64_t generation;  // Changes when iterators become invalid.

  const char* name;
  Registry* registry;
  Record* previous;
  Record* next;

  // A module built with release 0.1 has records that end here.
  SchemeStats more;
  Cause fault;  // Of a sum: what its tables have, or kHealthy.
};

// A record's counts at one moment, and what they show. Tables are judged one by
// one, so that a sick one is never summed with the healthy.
struct Reading {
  explicit Reading(const Record& record, bool is_whole = true)
      : name(record.name) {
    record.AddTo(stats);
    if (is_whole) {
      more.scheme = record.more.scheme;
      AddSchemeStats(more, record.more);
      fault = record.fault;
    }
    if (record.registry == nullptr) return;  // A sum keeps its tables' verdict.
    const Cause cause = Diagnose(stats, more);
    if (cause > kTooFewKeys) fault = cause;
  }

  static void AddSchemeStats(SchemeStats& total, const SchemeStats& part) {
    AddCounters(&total.peak_size, &part.peak_size,
                sizeof part - offsetof(SchemeStats, peak_size));
  }

  // The order of a dump: by name, and the sick first.
  int Compare(const Record& sum) const {
    if (const int order = std::strcmp(name, sum.name)) return order;
    if (fault != sum.fault) return fault > sum.fault ? -1 : 1;
    return static_cast<int>(more.scheme) - static_cast<int>(sum.more.scheme);
  }

  // Adds it to its like in a singly linked list of sums, which gains one if
  // need be and if memory allows.
  void AddTo(Record*& list) const {
    Record** link = &list;
    while (*link != nullptr && Compare(**link) > 0) link = &(*link)->next;
    Record* sum = *link;
    if (sum == nullptr || Compare(*sum) != 0) {
      // The name is copied, because its library may be unloaded.
      const size_t name_bytes = std::strlen(name) + 1;
      sum = static_cast<Record*>(std::calloc(1, sizeof(Record) + name_bytes));
      if (sum == nullptr) return;
      sum->name = static_cast<char*>(std::memcpy(sum + 1, name, name_bytes));
      sum->more.scheme = more.scheme;
      sum->fault = fault;
      sum->next = *link;
      // A fork may come at any time.
      __atomic_store_n(link, sum, __ATOMIC_RELEASE);
    }
    AddCounters(&sum->stats, &stats, offsetof(TableStats, hash_ones));
    sum->stats.hash_ones |= stats.hash_ones;
    sum->stats.hash_zeros |= stats.hash_zeros;
    AddSchemeStats(sum->more, more);
  }

  const char* name;
  TableStats stats = {};
  SchemeStats more = {};
  Cause fault = kHealthy;
};

}  // namespace tickwell::stats_internal
