// NoteBook collects the notes that walkers write during one tick, and remembers
// which ids have had theirs. Forgetting is harmless: the note is written again.
//
// Threads: one handler at a time. It starts as zeroed memory.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "profiler/base/signal_safe.h"
#include "profiler/record/stream/tick.h"

namespace tickwell {

class NoteBook {
 public:
  SIGNAL_SAFE void BeginTick(uint32_t generation) {
    if (generation != generation_ || known_count_ > kSlots / 2) Forget();
    generation_ = generation;
    used_ = 0;
  }

  SIGNAL_SAFE bool Wants(VmId vm, uint64_t id) {
    return HasRoom() && SlotFor(KeyOf(vm, id)) == 0;
  }

  SIGNAL_SAFE void Write(VmId vm, uint64_t id, const void* note, size_t size) {
    if (size > kMaxNoteBytes || !Wants(vm, id)) return;
    const NoteHeader header = {id, static_cast<uint32_t>(size), vm};
    std::memcpy(&bytes_[used_], &header, sizeof(header));
    std::memcpy(&bytes_[used_ + sizeof(header)], note, size);
    used_ += header.total_bytes();
    SlotFor(KeyOf(vm, id)) = KeyOf(vm, id);
    ++known_count_;
  }

  SIGNAL_SAFE std::span<const std::byte> written() const {
    return {bytes_, used_};
  }

  // Also for when the written notes did not reach the collector.
  SIGNAL_SAFE void Forget() {
    if (known_count_ != 0) std::memset(known_, 0, sizeof(known_));
    known_count_ = 0;
  }

 private:
  // Fixed and probed linearly, as a FlatSet would allocate in the handler.
  static constexpr int kSlotBits = 13;
  static constexpr size_t kSlots = size_t{1} << kSlotBits;
  static constexpr size_t kBytes = 128 << 10;

  static uint64_t KeyOf(VmId vm, uint64_t id) {
    const uint64_t key =
        (id + Index(vm) * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15;
    return key == 0 ? 1 : key;
  }
  uint64_t& SlotFor(uint64_t key) {
    size_t slot = key >> (64 - kSlotBits);
    while (known_[slot] != 0 && known_[slot] != key) slot = (slot + 1) % kSlots;
    return known_[slot];
  }
  bool HasRoom() const {
    return used_ + sizeof(NoteHeader) + kMaxNoteBytes <= kBytes &&
           known_count_ < kSlots * 7 / 8;
  }

  uint32_t generation_;
  uint32_t known_count_;
  size_t used_;
  uint64_t known_[kSlots];
  std::byte bytes_[kBytes];
};

}  // namespace tickwell
