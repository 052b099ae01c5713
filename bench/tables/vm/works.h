// What a VM does with tables, written once for every table: integer keys at
// each load, many tiny tables, and the interning of identifiers.

#pragma once

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/harness/harness.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell::bench::vm {

enum Work { kHit, kDependentHit, kMiss, kFill, kChurn, kWorks };

struct IntegerKeys {
  size_t size;
  std::span<const uint64_t> keys;  // Distinct; a table holds the first `size`.
  std::vector<uint64_t> present;   // In random order, and too many to memorise.
  std::span<const uint64_t> absent;
};
struct IntegerCosts {
  std::array<double, kWorks> ns;
  double bytes;
};

inline constexpr size_t kTinyTables = 50'000;
struct TinyKeys {
  struct Lookup {
    size_t table;
    uint64_t key;
  };
  size_t entries;
  std::span<const uint64_t> keys;  // `entries` for each table.
  std::vector<Lookup> lookups;
};
struct TinyCosts {
  double ns;  // To build, search and destroy one table, on average.
  double bytes;
};

struct Identifiers {
  std::vector<std::string_view> uses;  // In the order of their source files.
  std::vector<std::string> copies;     // Of the same.
  size_t distinct;
};

// A work that a table does not take part in is null.
struct Contestant {
  std::string name;
  size_t object_bytes = 0;
  IntegerCosts (*integers)(const IntegerKeys&) = nullptr;
  TinyCosts (*tiny)(const TinyKeys&) = nullptr;
  // Keyed by views into the source text, and by strings that the table owns.
  double (*views)(const Identifiers&) = nullptr;
  double (*views_with_our_hash)(const Identifiers&) = nullptr;
  double (*strings)(const Identifiers&) = nullptr;
  double (*strings_with_our_hash)(const Identifiers&) = nullptr;
};
Contestant Tickwell();
Contestant TickwellSmall();
Contestant TickwellInC();
Contestant Boost();
Contestant Abseil();

struct OurHash {
  using is_avalanching = void;  // Boost need not mix it again.
  size_t operator()(std::string_view text) const noexcept {
    return HashBytes(text);
  }
};

inline constexpr size_t kMinOperations = 200'000;
inline constexpr size_t kMaxChurn = 2'000'000;

// With malloc's own overhead.
inline double HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

// `run` returns a count, and a table that gets it wrong has no time.
template <typename Run>
double NsPerOperation(size_t operations, size_t expected, Run run) {
  const double start = ThreadCpuSeconds();
  if (run() != expected) std::abort();
  return (ThreadCpuSeconds() - start) * 1e9 / static_cast<double>(operations);
}

// The loops over a table with the standard interface. Each is a function of its
// own, with all that it calls inlined, so that no table depends on what is left
// of the compiler's inlining budget. Every value is 1.
template <typename Map>
struct Loops {
  using Table = Map;

  [[gnu::noinline, gnu::flatten]] static void Fill(
      Table& table, std::span<const uint64_t> keys) {
    for (const uint64_t key : keys) table.try_emplace(key, 1);
  }

  [[gnu::noinline, gnu::flatten]] static uint64_t Find(
      const Table& table, std::span<const uint64_t> keys) {
    uint64_t sum = 0;
    for (const uint64_t key : keys) {
      const auto found = table.find(key);
      if (found != table.end()) sum += found->second;
    }
    return sum;
  }

  // Each key is computed from the value before, so lookups cannot overlap.
  [[gnu::noinline, gnu::flatten]] static uint64_t Follow(
      const Table& table, std::span<const uint64_t> keys) {
    uint64_t value = 1;
    for (const uint64_t key : keys) value = table.find(key - 1 + value)->second;
    return value;
  }

  // Erases the oldest key and inserts a new one, `count` times.
  [[gnu::noinline, gnu::flatten]] static void Churn(Table& table,
                                                    const uint64_t* oldest,
                                                    const uint64_t* fresh,
                                                    size_t count) {
    for (size_t i = 0; i < count; ++i) {
      table.erase(oldest[i]);
      table.try_emplace(fresh[i], 1);
    }
  }

  [[gnu::noinline, gnu::flatten]] static uint64_t FindInMany(
      const Table* tables, std::span<const TinyKeys::Lookup> lookups) {
    uint64_t sum = 0;
    for (const auto& [table, key] : lookups) {
      const auto found = tables[table].find(key);
      if (found != tables[table].end()) sum += found->second;
    }
    return sum;
  }
};

template <typename Loop>
IntegerCosts MeasureIntegers(const IntegerKeys& work) {
  using Table = typename Loop::Table;
  const size_t size = work.size;
  const size_t repeats = kMinOperations / size + 1;
  IntegerCosts costs;
  costs.ns[kFill] = NsPerOperation(repeats * size, repeats * size, [&] {
    size_t filled = 0;
    for (size_t i = 0; i < repeats; ++i) {
      Table table;
      Loop::Fill(table, work.keys.subspan(i * size, size));
      filled += table.size();
    }
    return filled;
  });
  // Several tables, because malloc counts the few blocks that it caches as
  // used.
  const double bytes_before = HeapBytes();
  std::vector<Table> tables(std::min<size_t>(repeats, 200));
  for (Table& each : tables) Loop::Fill(each, work.keys.first(size));
  costs.bytes =
      (HeapBytes() - bytes_before) / static_cast<double>(tables.size());
  Table& table = tables.back();
  const size_t queries = work.present.size();
  costs.ns[kHit] = NsPerOperation(
      queries, queries, [&] { return Loop::Find(table, work.present); });
  costs.ns[kDependentHit] = NsPerOperation(queries / 2, 1, [&] {
    return Loop::Follow(table, std::span(work.present).first(queries / 2));
  });
  costs.ns[kMiss] = NsPerOperation(
      work.absent.size(), 0, [&] { return Loop::Find(table, work.absent); });
  const size_t pairs = std::clamp(2 * size, kMinOperations, kMaxChurn);
  costs.ns[kChurn] = NsPerOperation(pairs, size, [&] {
    Loop::Churn(table, &work.keys[0], &work.keys[size], pairs);
    return table.size();
  });
  return costs;
}

template <typename Loop>
TinyCosts MeasureTiny(const TinyKeys& work) {
  using Tables = std::vector<typename Loop::Table>;
  const auto build = [&] {
    Tables tables(kTinyTables);
    for (size_t i = 0; i < kTinyTables; ++i) {
      Loop::Fill(tables[i], work.keys.subspan(i * work.entries, work.entries));
    }
    return tables;
  };
  TinyCosts costs;
  {
    const double bytes_before = HeapBytes();
    const Tables tables = build();
    costs.bytes = (HeapBytes() - bytes_before) / kTinyTables;
  }
  costs.ns = NsPerOperation(kTinyTables, work.lookups.size(), [&] {
    return Loop::FindInMany(build().data(), work.lookups);
  });
  return costs;
}

template <typename Table, typename Name>
[[gnu::noinline, gnu::flatten]] size_t InternAll(
    const std::vector<Name>& uses) {
  Table table;
  uint64_t sum = 0;
  for (const Name& name : uses) {
    sum += table.try_emplace(name, table.size()).first->second;
  }
  asm volatile("" : : "r"(sum));
  return table.size();
}

template <typename Table>
double MeasureInterning(const Identifiers& work) {
  return NsPerOperation(work.uses.size(), work.distinct, [&] {
    if constexpr (std::is_same_v<typename Table::key_type, std::string>) {
      return InternAll<Table>(work.copies);
    } else {
      return InternAll<Table>(work.uses);
    }
  });
}

// For a table with std::unordered_map's template parameters.
template <template <typename...> typename Table>
Contestant EnterPeer(const std::string& name) {
  using Loop = Loops<Table<uint64_t, uint64_t>>;
  return {name,
          sizeof(typename Loop::Table),
          MeasureIntegers<Loop>,
          MeasureTiny<Loop>,
          MeasureInterning<Table<std::string_view, uint64_t>>,
          MeasureInterning<Table<std::string_view, uint64_t, OurHash>>,
          MeasureInterning<Table<std::string, uint64_t>>,
          MeasureInterning<Table<std::string, uint64_t, OurHash>>};
}

}  // namespace tickwell::bench::vm
