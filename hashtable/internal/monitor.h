// A table tells its monitor what it does. The plain monitor is empty, and all
// its calls compile to nothing; the others count, and one also checks.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/internal/state.h"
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
    const twi_place place = cursor.place();
    Require(place.group->words[place.index] != 0,
            "an iterator's element has been erased");
  }
  const Record* record = nullptr;
  uint64_t generation = 0;
};

struct Rebuilt {
  const char* name;
  bool report;
  size_t capacity;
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
  [[gnu::always_inline]] void BeforeInsertion(size_t) {}
  [[gnu::always_inline]] void InvalidateIterators() {}
  void Reserved(size_t) {}

  [[gnu::always_inline]] void Looked(Outcome, size_t, size_t) const {}
  [[gnu::always_inline]] void Inserted(uint64_t, const twi_group&, size_t) {}
  [[gnu::always_inline]] void Erased(const twi_group&, size_t) {}
  void Cleared() {}
  static uint64_t Now() { return 0; }
  void Finished(const Rebuilt&) {}
  void Freeze() {}
  void Swap(PlainMonitor&) {}
};

// With `kOnRequest`, a table opens its record only once statistics are on.
template <bool kOnRequest>
class CountingMonitor : public PlainMonitor {
 public:
  CountingMonitor() = default;
  CountingMonitor(const CountingMonitor&) = delete;
  ~CountingMonitor() {
    if (record_ != nullptr) stats_internal::CloseRecord(record_);
  }

  [[gnu::always_inline]] void Looked(Outcome outcome, size_t passed,
                                     size_t wrong) const {
    if (Counts(counting_))
      Count<&Record::CountLookup>(counting_, outcome, passed, wrong);
  }
  [[gnu::always_inline]] void Inserted(uint64_t raw_hash,
                                       const twi_group& group, size_t size) {
    if (Counts(record_))
      Count<&Record::CountInsertion>(record_, raw_hash,
                                     twi_ever_overflowed(&group), size);
  }
  [[gnu::always_inline]] void Erased(const twi_group& group, size_t size) {
    if (Counts(record_))
      Count<&Record::CountErasure>(record_, twi_ever_overflowed(&group), size);
  }
  void Cleared() {
    if (record_ != nullptr) record_->CountClearing();
  }

  uint64_t Now() const { return IsOn() ? stats_internal::NowNs() : 0; }

  [[gnu::noinline]] void Finished(const Rebuilt& rebuilt) {
    if (!IsOn()) return;
    // The start is 0 if statistics came on during the rebuild.
    const uint64_t elapsed_ns = rebuilt.start_ns ? Now() - rebuilt.start_ns : 0;
    if (record_ == nullptr) {
      if (rebuilt.capacity == 0) return;
      counting_ = record_ = stats_internal::OpenRecord(rebuilt.name);
      if (record_ == nullptr) return;
    }
    if (record_->CountRebuild(rebuilt.capacity, rebuilt.bytes, elapsed_ns)) {
      stats_internal::ReportGrowth(*record_, rebuilt.report);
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
  bool IsOn() const {
    if constexpr (kOnRequest) {
      return record_ != nullptr || stats_internal::Switch<>::IsOn();
    }
    return true;
  }
  [[gnu::always_inline]] static bool Counts(const Record* record) {
    return __builtin_expect(record != nullptr, !kOnRequest);
  }

  // On request it is a call, which keeps the code small while nobody asks.
  template <auto kCount, typename... Args>
  [[gnu::always_inline]] static void Count(Record* record, Args... args) {
    if constexpr (kOnRequest) {
      CountApart<kCount>(record, args...);
    } else {
      (record->*kCount)(args...);
    }
  }

  template <auto kCount, typename... Args>
  [[gnu::noinline]] static void CountApart(Record* record, Args... args) {
    (record->*kCount)(args...);
  }

  Record* record_ = nullptr;
  Record* counting_ = nullptr;  // Null once frozen.
};

class CheckingMonitor : public CountingMonitor<false> {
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
    reserved_ = 0;
  }
  // Whether an insertion rebuilds is luck, which a check must not rely on.
  void BeforeInsertion(size_t size) {
    BeforeChange();
    if (size >= reserved_) InvalidateIterators();
  }
  void Reserved(size_t count) { reserved_ = count; }
  void Erased(const twi_group& group, size_t size) {
    CountingMonitor::Erased(group, size);
    reserved_ = 0;
  }

  void Freeze() {
    CountingMonitor::Freeze();
    frozen_ = true;
  }
  void Swap(CheckingMonitor& other) {
    CountingMonitor::Swap(other);
    std::swap(frozen_, other.frozen_);
    std::swap(reserved_, other.reserved_);
    ++changes_;
    ++other.changes_;
  }

 private:
  uint64_t changes_ = 0;
  size_t reserved_ = 0;
  bool frozen_ = false;
};

template <TableMode kMode>
using Monitor = std::conditional_t<
    kMode == TableMode::kPlain, PlainMonitor,
    std::conditional_t<kMode == TableMode::kChecked, CheckingMonitor,
                       CountingMonitor<kMode == TableMode::kOnRequest>>>;

}  // namespace tickwell::table_internal
