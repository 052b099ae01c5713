// A Record holds one table's counters, away from the table: a dump never reads
// a table, and a frozen table is never written to.
//
// Threads: counters are relaxed atomics, added to without a lock prefix.
// Concurrent readers of one table may therefore lose a count, but never race.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "tickwell/stats/table_stats.h"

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
    Write(load, size * LookupStats::kLoads / (capacity + 1));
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
};

// Returns the record called `name` in a singly linked list, which gains one if
// need be. Returns null if memory is short.
inline Record* FindOrAdd(Record*& list, const char* name) {
  Record** link = &list;
  while (*link != nullptr && std::strcmp((*link)->name, name) < 0) {
    link = &(*link)->next;
  }
  if (*link != nullptr && std::strcmp((*link)->name, name) == 0) return *link;
  // The name is copied, because its library may be unloaded.
  const size_t name_bytes = std::strlen(name) + 1;
  auto* sum = static_cast<Record*>(std::calloc(1, sizeof(Record) + name_bytes));
  if (sum == nullptr) return nullptr;
  sum->name = static_cast<char*>(std::memcpy(sum + 1, name, name_bytes));
  sum->next = *link;
  __atomic_store_n(link, sum,
                   __ATOMIC_RELEASE);  // A fork may come at any time.
  return sum;
}

}  // namespace tickwell::stats_internal
