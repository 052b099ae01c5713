// CodeCache gives a call's function id and line without reading its code
// object, which would cost system calls and cache misses for every frame.
//
// An address is no identity, as it is reused. So each belongs to a group with a
// generation, which grows whenever a code object of the group is freed. That
// gives the others of the group new ids too, under which they are named again.
//
// Threads: any, in handlers too. Every entry is one word, so none is ever torn.

#pragma once

#include <atomic>
#include <optional>

#include "runtime/cpython/layout.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell::cpython {

class CodeCache {
 public:
  void Retire(Address code) {
    GenerationOf(code).fetch_add(1, std::memory_order_relaxed);
  }

  uint64_t IdOf(Address code) {
    return HashValues(code, GenerationOf(code).load(std::memory_order_relaxed));
  }

  void Prefetch(Address code, Address instruction) {
    __builtin_prefetch(&GenerationOf(code));
    __builtin_prefetch(&EntryOf(instruction));
  }

  std::optional<uint32_t> FindLine(uint64_t id, Address instruction) {
    const uint64_t line = EntryOf(instruction).load(std::memory_order_relaxed) ^
                          TagOf(id, instruction);
    if (line >> kLineBits != 0) return std::nullopt;
    return line;
  }

  void KeepLine(uint64_t id, Address instruction, uint32_t line) {
    if (line >> kLineBits != 0) return;
    EntryOf(instruction)
        .store(TagOf(id, instruction) | line, std::memory_order_relaxed);
  }

 private:
  static constexpr int kLineBits = 22;
  static constexpr size_t kGroups = 1 << 12;
  static constexpr size_t kEntries = 1 << 14;

  static uint64_t TagOf(uint64_t id, Address instruction) {
    return HashValues(id, instruction) << kLineBits;
  }
  std::atomic<uint32_t>& GenerationOf(Address code) {
    return generations_[HashValues(code) % kGroups];
  }
  std::atomic<uint64_t>& EntryOf(Address instruction) {
    return entries_[HashValues(instruction) % kEntries];
  }

  std::atomic<uint32_t> generations_[kGroups];
  std::atomic<uint64_t> entries_[kEntries];  // A tag, then a line.
};

}  // namespace tickwell::cpython
