// RuleCache maps code to rules for all threads at once.
//
// An entry is one word, tag and rule together, so it cannot tear and needs no
// lock. A racing insert may be lost. Keys name the library as well as the
// address, so no entry ever goes stale.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/rule.h"

namespace tickwell::unwind {

class RuleCache {
 public:
  static constexpr int kKeyBits = 49;

  // kUnknown on a miss.
  SIGNAL_SAFE Rule Find(uint64_t key) const {
    const Bucket& bucket = buckets_[IndexOf(key)];
    const uint64_t tag = TagOf(key);
    const uint64_t first = bucket.first.load(std::memory_order_relaxed) ^ tag;
    const uint64_t second = bucket.second.load(std::memory_order_relaxed) ^ tag;
    const uint64_t rule = first < second ? first : second;
    return rule >> kRuleBits == 0 ? Rule(rule) : Rule();
  }

  // A running instruction is less likely to be seen again than a call, so it
  // never pushes out the first entry of a bucket.
  SIGNAL_SAFE void Insert(uint64_t key, Rule rule, bool is_call) {
    if (rule.bits() >> kRuleBits != 0) return;  // A frame of 16 KB or more.
    Bucket& bucket = buckets_[IndexOf(key)];
    uint64_t entry = TagOf(key) | rule.bits();
    const uint64_t first = bucket.first.load(std::memory_order_relaxed);
    if (is_call || first == 0) {
      bucket.first.store(entry, std::memory_order_relaxed);
      entry = first;
    }
    if (entry != 0) bucket.second.store(entry, std::memory_order_relaxed);
  }

  SIGNAL_SAFE void Prefetch(uint64_t key) const {
    __builtin_prefetch(&buckets_[IndexOf(key)]);
  }

 private:
  static constexpr int kIndexBits = 12;
  static constexpr int kRuleBits = 64 - (kKeyBits - kIndexBits);

  struct alignas(16) Bucket {
    std::atomic<uint64_t> first;
    std::atomic<uint64_t> second;
  };

  // The index and the tag together determine the key.
  static size_t IndexOf(uint64_t key) {
    return (key ^ key >> kIndexBits) % (1 << kIndexBits);
  }
  static uint64_t TagOf(uint64_t key) { return key >> kIndexBits << kRuleBits; }

  Bucket buckets_[1 << kIndexBits];
};

}  // namespace tickwell::unwind
