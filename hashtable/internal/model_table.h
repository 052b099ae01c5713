// A working table of one of the classic kinds, which uses a hash as it is. It
// stores the numbers of keys, so one table serves every type of key.

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tickwell/hashtable/internal/group.h"

namespace tickwell {

// The table that a hash is meant for.
struct TableModel {
  // kGroup is a SwissTable: 16 slots a group, and a tag of 7 bits from the end
  // of the hash that the index does not use.
  enum Scheme { kChained, kLinear, kQuadratic, kGroup };
  // Which bits choose the bucket; kModulo divides by a prime.
  enum Index { kLow, kHigh, kModulo };

  static constexpr const char* kSchemeNames[] = {"chained", "linear",
                                                 "quadratic", "group"};
  static constexpr const char* kIndexNames[] = {"low", "high", "modulo"};

  Scheme scheme = kChained;
  Index index = kLow;
};

namespace table_internal {

inline constexpr int kModelTagBits = 7;

// Turns a hash of `bits` bits into a bucket.
class Indexer {
 public:
  // There are 2^`log_buckets` buckets, or the greatest prime up to that.
  Indexer(TableModel::Index index, int bits, int log_buckets)
      : index_(index),
        bits_(bits),
        log_buckets_(log_buckets),
        buckets_(size_t{1} << log_buckets) {
    while (index == TableModel::kModulo && !IsPrimeOrOne(buckets_)) --buckets_;
  }

  size_t buckets() const { return buckets_; }
  size_t operator()(uint64_t hash) const {
    if (index_ == TableModel::kLow) return hash & (buckets_ - 1);
    return index_ == TableModel::kHigh ? Top(hash, log_buckets_)
                                       : hash % buckets_;
  }
  uint32_t Tag(uint64_t hash) const {
    const uint64_t tag =
        index_ == TableModel::kHigh ? hash : Top(hash, kModelTagBits);
    return static_cast<uint32_t>(tag % (1 << kModelTagBits));
  }

 private:
  static bool IsPrimeOrOne(size_t number) {
    for (size_t divisor = 2; divisor * divisor <= number; ++divisor) {
      if (number % divisor == 0) return false;
    }
    return true;
  }
  uint64_t Top(uint64_t hash, int count) const {
    return hash << (64 - bits_) >> 1 >> (63 - count);
  }

  TableModel::Index index_;
  int bits_;
  int log_buckets_;
  size_t buckets_;
};

class ModelTable {
 public:
  // `slots` is a power of two, and at least 32.
  ModelTable(TableModel model, int bits, size_t slots)
      : scheme_(model.scheme),
        indexer_(
            model.index, bits,
            std::countr_zero(slots) - (scheme_ == TableModel::kGroup ? 4 : 0)),
        keys_(indexer_.buckets() * (scheme_ == TableModel::kGroup ? 16 : 1),
              kNone),
        tags_(scheme_ == TableModel::kGroup ? keys_.size() : 0) {}

  size_t slots() const { return keys_.size(); }
  size_t size() const { return size_; }

  // Adds key number size(), and returns the probes that will find it.
  size_t Insert(uint64_t hash) {
    const auto key = static_cast<uint32_t>(size_++);
    const End end = Search(hash, [](uint32_t) { return false; });
    if (scheme_ == TableModel::kGroup) {
      tags_[static_cast<size_t>(end.place - keys_.data())] =
          static_cast<uint16_t>(0x8000 | indexer_.Tag(hash));
    }
    *end.place = key;
    if (scheme_ == TableModel::kChained) next_.push_back(kNone);
    return end.probes;
  }

  size_t ProbesToMiss(uint64_t hash) {
    return Search(hash, [](uint32_t) { return false; }).probes;
  }

  template <typename IsKey>
  bool Contains(uint64_t hash, IsKey is_key) {
    return *Search(hash, is_key).place != kNone;
  }

 private:
  static constexpr uint32_t kNone = ~uint32_t{0};

  // The key, or the free place where the search ended.
  struct End {
    uint32_t* place;
    size_t probes;
  };

  template <typename IsKey>
  End Search(uint64_t hash, IsKey is_key) {
    size_t bucket = indexer_(hash);
    if (scheme_ == TableModel::kChained) {
      End end = {&keys_[bucket], 1};
      for (; *end.place != kNone && !is_key(*end.place); ++end.probes)
        end.place = &next_[*end.place];
      return end;
    }
    for (size_t probes = 1;; ++probes) {
      if (scheme_ == TableModel::kGroup) {
        uint32_t* keys = &keys_[16 * bucket];
        const uint16_t* tags = &tags_[16 * bucket];
        const uint32_t pattern = (0x8000 | indexer_.Tag(hash)) * 0x10001;
        for (uint32_t left = twi_match(tags, pattern); left != 0;
             left &= left - 1) {
          if (is_key(keys[twi_first_slot(left)]))
            return {keys + twi_first_slot(left), probes};
        }
        const uint32_t vacant = twi_top_bits(tags) ^ 0xffff;
        if (vacant != 0) return {keys + twi_first_slot(vacant), probes};
      } else if (keys_[bucket] == kNone || is_key(keys_[bucket])) {
        return {&keys_[bucket], probes};
      }
      // Growing steps reach only half of a prime number of buckets.
      const size_t buckets = indexer_.buckets();
      bucket +=
          scheme_ == TableModel::kLinear || probes >= buckets ? 1 : probes;
      if (bucket >= buckets) bucket -= buckets;
    }
  }

  TableModel::Scheme scheme_;
  Indexer indexer_;
  std::vector<uint32_t> keys_;
  std::vector<uint16_t> tags_;
  std::vector<uint32_t> next_;  // For each key, the next in its chain.
  size_t size_ = 0;
};

}  // namespace table_internal
}  // namespace tickwell
