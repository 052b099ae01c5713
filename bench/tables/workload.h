// The keys, and the five operations, that every table is measured on.

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/harness/harness.h"
#include "profiler/record/code/code_entry.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell::bench {

enum Operation { kHit, kMiss, kInsert, kChurn, kIterate, kOperations };

struct Timing {
  std::array<double, kOperations> ns = {};
  double bytes_per_entry = 0;  // With CommonAllocator only.
};

template <typename Key>
struct Workload {
  size_t size;
  // Distinct. The table holds the first `size`; the others are for churn, and
  // for filling small tables with fresh keys each time.
  std::span<const Key> keys;
  std::vector<Key> present;  // In random order, and too many to memorise.
  std::span<const Key> absent;
};

// One table with each type of key.
struct Contestant {
  std::string name;
  Timing (*integers)(const Workload<uint64_t>&) = nullptr;
  Timing (*pointers)(const Workload<const void*>&) = nullptr;
  Timing (*strings)(const Workload<std::string>&) = nullptr;
  Timing (*entries)(const Workload<CodeEntry>&) = nullptr;
};

// A peer that is not installed has a name and no functions.
struct Peer {
  Contestant with_defaults;
  Contestant with_common_hash;
};
Peer TickwellTable();
Peer BoostTable();
Peer AbseilTable();
Peer RobinTable();
Peer StandardTable();
Peer DartStyleTable();
Contestant TickwellTableWithStats();
// Lookups one at a time over the same in batches.
double BatchSpeedup(const Workload<uint64_t>& workload);

struct CommonHash {
  using is_avalanching = void;  // Boost need not mix it again.
  size_t operator()(uint64_t key) const noexcept {
    return table_internal::Fold(key, table_internal::kGolden);
  }
  size_t operator()(const void* key) const noexcept {
    return (*this)(reinterpret_cast<uintptr_t>(key));
  }
  size_t operator()(const std::string& key) const noexcept {
    return HashBytes(key);
  }
  size_t operator()(const CodeEntry& key) const noexcept {
    return key.GetCallUid();
  }
};

struct CommonEqual {
  template <typename Key>
  bool operator()(const Key& a, const Key& b) const {
    return a == b;
  }
  bool operator()(const CodeEntry& a, const CodeEntry& b) const {
    return a.IsSameAs(b);
  }
};

inline size_t live_bytes = 0;

// Counts bytes. Not being std::allocator, it gets huge pages for nobody.
template <typename T>
struct CommonAllocator {
  using value_type = T;
  CommonAllocator() = default;
  template <typename Other>
  CommonAllocator(const CommonAllocator<Other>&) {}
  T* allocate(size_t count) {
    live_bytes += sizeof(T[1]) * count;
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* block, size_t count) {
    live_bytes -= sizeof(T[1]) * count;
    std::allocator<T>().deallocate(block, count);
  }
  bool operator==(const CommonAllocator&) const = default;
};
template <typename Key>
using CommonPairAllocator = CommonAllocator<std::pair<const Key, uint64_t>>;

inline constexpr size_t kMinOperations = 100'000;
inline constexpr size_t kMaxChurn = 300'000;

// Each loop is a function of its own, with all that it calls inlined, so that
// no table depends on what is left of the compiler's inlining budget.
template <typename Table, typename Key>
[[gnu::noinline, gnu::flatten]] uint64_t SumFound(const Table& table,
                                                  std::span<const Key> keys) {
  uint64_t sum = 0;
  for (const Key& key : keys) {
    const auto found = table.find(key);
    if (found != table.end()) sum += found->second;
  }
  return sum;
}

template <typename Table, typename Key>
[[gnu::noinline, gnu::flatten]] void InsertAll(Table& table,
                                               std::span<const Key> keys) {
  for (const Key& key : keys) table.try_emplace(key, 1);
}

// Erases the oldest key and inserts a new one, `count` times.
template <typename Table, typename Key>
[[gnu::noinline, gnu::flatten]] void Churn(Table& table, const Key* oldest,
                                           const Key* fresh, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    table.erase(oldest[i]);
    table.try_emplace(fresh[i], 1);
  }
}

template <typename Table>
[[gnu::noinline, gnu::flatten]] uint64_t SumValues(const Table& table) {
  uint64_t sum = 0;
  for (const auto& element : table) sum += element.second;
  asm volatile("" ::: "memory");
  return sum;
}

template <typename Table, typename Key>
Timing Measure(const Workload<Key>& work) {
  Timing timing;
  // Each operation returns a count, and a table that gets it wrong has no time.
  const auto time = [&](Operation operation, size_t count, size_t expected,
                        const auto& run) {
    const double start = ThreadCpuSeconds();
    if (run() != expected) std::abort();
    timing.ns[operation] = (ThreadCpuSeconds() - start) * 1e9 / count;
  };
  const size_t size = work.size;
  const size_t repeats = kMinOperations / size + 1;
  std::optional<Table> table;
  time(kInsert, repeats * size, size, [&] {
    for (size_t i = repeats; i-- > 0;) {
      InsertAll(table.emplace(), work.keys.subspan(i * size, size));
    }
    return table->size();
  });
  timing.bytes_per_entry = static_cast<double>(live_bytes) / size;
  time(kHit, work.present.size(), work.present.size(),
       [&] { return SumFound<Table, Key>(*table, work.present); });
  time(kMiss, work.absent.size(), 0,
       [&] { return SumFound(*table, work.absent); });
  time(kIterate, repeats * size, repeats * size, [&] {
    uint64_t sum = 0;
    for (size_t i = 0; i < repeats; ++i) sum += SumValues(*table);
    return sum;
  });
  const size_t pairs = std::clamp(2 * size, kMinOperations, kMaxChurn);
  time(kChurn, pairs, size, [&] {
    Churn(*table, &work.keys[0], &work.keys[size], pairs);
    return table->size();
  });
  return timing;
}

// `Entries` is the table for CodeEntry keys, which have no default hash.
template <template <typename> typename Table,
          typename Entries = Table<CodeEntry>>
Contestant Enter(const std::string& name) {
  return {name, Measure<Table<uint64_t>>, Measure<Table<const void*>>,
          Measure<Table<std::string>>, Measure<Entries>};
}

// For a table with std::unordered_map's template parameters.
template <template <typename...> typename Table>
struct StandardShape {
  template <typename Key>
  using Default = Table<Key, uint64_t>;
  template <typename Key>
  using Common =
      Table<Key, uint64_t, CommonHash, CommonEqual, CommonPairAllocator<Key>>;

  static Peer Both(const std::string& name) {
    return {Enter<Default, Table<CodeEntry, uint64_t, CommonHash, CommonEqual>>(
                name),
            Enter<Common>(name)};
  }
};

}  // namespace tickwell::bench
