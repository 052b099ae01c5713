// A table tells its monitor what it does. The plain monitor is empty, and all
// its calls compile to nothing; the others count, and one also checks.

#pragma once

#include <time.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/internal/layout.h"
#include "tickwell/hashtable/mode.h"
#include "tickwell/stats/internal/triggers.h"

namespace tickwell::table_internal {

using stats_internal::Outcome;
using stats_internal::Record;

inline void Require(bool holds, const char* misuse) {
  if (holds) return;
  std::fprintf(stderr, "tickwell: hash table misuse: %s\n", misuse);
  std::abort();
}

struct NoStamp {
  template <typename Cursor>
  [[gnu::always_inline]] void CheckElement(const Cursor&) const {}
};

// Kept by an iterator. The record follows the elements when a table is moved.
struct GenerationStamp {
  template <typename Cursor>
  void CheckElement(const Cursor& cursor) const {
    Require(cursor.slot != nullptr, "end() was used as an element");
    Require(record == nullptr || record->generation == generation,
            "an iterator was used after an insertion, a rehash or clear()");
    Require(cursor.tag() != 0, "an iterator's element has been erased");
  }
  const Record* record = nullptr;
  uint64_t generation = 0;
};

struct Rebuilt {
  const char* name;
  bool report;
  const Layout& layout;
  size_t bytes;
  uint64_t start_ns;
};

struct PlainMonitor {
  using Stamp = NoStamp;
  struct Version {};

  [[gnu::always_inline]] Stamp stamp() const { return {}; }
  [[gnu::always_inline]] Version version() const { return {}; }
  [[gnu::always_inline]] void CheckVersion(Version) const {}
  [[gnu::always_inline]] void BeforeChange() {}
  [[gnu::always_inline]] void InvalidateIterators() {}

  [[gnu::always_inline]] void Looked(Outcome, size_t, size_t) const {}
  [[gnu::always_inline]] void Inserted(uint64_t, const Group&, size_t) {}
  [[gnu::always_inline]] void Erased(const Group&, size_t) {}
  void Cleared() {}
  static uint64_t Now() { return 0; }
  void Finished(const Rebuilt&) {}
  void Freeze() {}
  void Swap(PlainMonitor&) {}
};

class CountingMonitor : public PlainMonitor {
 public:
  CountingMonitor() = default;
  CountingMonitor(const CountingMonitor&) = delete;
  ~CountingMonitor() {
    if (record_ != nullptr) record_->registry->Retire(record_);
  }

  [[gnu::always_inline]] void Looked(Outcome outcome, size_t passed,
                                     size_t wrong) const {
    Record* record = counting_;
    if (record == nullptr) [[unlikely]] {
      return;
    }
    if (passed + wrong == 0) [[likely]] {
      stats_internal::Add(record->clean[outcome], 1);
    } else {
      record->CountCollisions(outcome, passed, wrong);
    }
  }

  [[gnu::always_inline]] void Inserted(uint64_t raw_hash, const Group& group,
                                       size_t size) {
    using stats_internal::Write;
    Record* record = record_;
    if (record == nullptr) [[unlikely]] {
      return;
    }
    // Only the table's writer stores these, so it may read them plainly.
    TableStats& stats = record->stats;
    Write(stats.hash_ones, stats.hash_ones | raw_hash);
    Write(stats.hash_zeros, stats.hash_zeros | ~raw_hash);
    Write(stats.deleted, stats.deleted - group.EverOverflowed());
    record->SetSize(size);
  }

  [[gnu::always_inline]] void Erased(const Group& group, size_t size) {
    Record* record = record_;
    if (record == nullptr) [[unlikely]] {
      return;
    }
    stats_internal::Add(record->stats.deleted, group.EverOverflowed());
    record->SetSize(size);
  }

  void Cleared() {
    if (record_ == nullptr) return;
    stats_internal::Write(record_->stats.deleted, 0);
    record_->SetSize(0);
  }

  static uint64_t Now() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<uint64_t>(now.tv_sec * 1000000000 + now.tv_nsec);
  }

  void Finished(const Rebuilt& rebuilt) {
    using stats_internal::Add;
    using stats_internal::Write;
    const uint64_t elapsed_ns = Now() - rebuilt.start_ns;
    const size_t capacity = rebuilt.layout.capacity();
    if (record_ == nullptr) {
      if (capacity == 0) return;
      counting_ = record_ = stats_internal::OpenRecord(rebuilt.name);
      if (record_ == nullptr) return;
    }
    TableStats& stats = record_->stats;
    const uint64_t before = stats.capacity;
    const bool grew = before != 0 && capacity > before;
    if (before != 0) Add(grew ? stats.growths : stats.other_rebuilds, 1);
    const size_t step = std::countr_zero(rebuilt.layout.group_count());
    if (grew && step < TableStats::kSteps) {
      Add(stats.growth[step].count, 1);
      Add(stats.growth[step].size, stats.size);
      Add(stats.growth[step].capacity_before, before);
      Add(stats.growth[step].nanoseconds, elapsed_ns);
    }
    Add(stats.rebuild_nanoseconds, elapsed_ns);
    Write(stats.capacity, capacity);
    Write(stats.bytes, rebuilt.bytes);
    Write(stats.deleted, 0);
    record_->StartBand();
    if (grew && (rebuilt.report || stats_internal::TheRequest().on_growth)) {
      stats_internal::DumpGrowth(*record_);
    }
  }

  void Freeze() { counting_ = nullptr; }

  void Swap(CountingMonitor& other) {
    std::swap(record_, other.record_);
    std::swap(counting_, other.counting_);
  }

  TableStats Snapshot() const {
    TableStats stats = {};
    if (record_ != nullptr) record_->AddTo(stats);
    return stats;
  }

 protected:
  Record* record_ = nullptr;
  Record* counting_ = nullptr;  // Null once frozen.
};

class CheckingMonitor : public CountingMonitor {
 public:
  using Stamp = GenerationStamp;
  using Version = uint64_t;

  Stamp stamp() const { return {record_, record_ ? record_->generation : 0}; }
  Version version() const { return changes_; }
  void CheckVersion(Version prepared) const {
    Require(prepared == changes_,
            "the table changed between a lookup and its insertion");
  }
  void BeforeChange() {
    Require(!frozen_, "a frozen table was changed");
    ++changes_;
  }
  void InvalidateIterators() {
    if (record_ != nullptr) ++record_->generation;
  }

  void Freeze() {
    CountingMonitor::Freeze();
    frozen_ = true;
  }
  void Swap(CheckingMonitor& other) {
    CountingMonitor::Swap(other);
    std::swap(frozen_, other.frozen_);
    ++changes_;
    ++other.changes_;
  }

 private:
  uint64_t changes_ = 0;
  bool frozen_ = false;
};

template <TableMode kMode>
using Monitor =
    std::conditional_t<kMode == TableMode::kPlain, PlainMonitor,
                       std::conditional_t<kMode == TableMode::kStats,
                                          CountingMonitor, CheckingMonitor>>;

}  // namespace tickwell::table_internal
