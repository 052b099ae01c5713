// TickRing carries ticks out of one thread's signal handler.
//
// Threads: that thread writes; the collector reads. Neither waits.
// Invariant: 0 <= head - tail <= capacity, and no record wraps around the end.
// Memory: the caller's, never grown.
// When full: Push fails, and the caller counts the loss.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>

#include "profiler/base/signal_safe.h"
#include "profiler/record/tick.h"

namespace tickwell {

class TickRing {
 public:
  // The size is a power of two, and the memory is aligned to 8 bytes.
  explicit TickRing(std::span<std::byte> memory) : memory_(memory) {}

  SIGNAL_SAFE bool Push(const Tick& tick) {
    const uint64_t bytes = sizeof(uint64_t) + sizeof(TickHeader) +
                           tick.frames.size_bytes() + tick.notes.size() +
                           tick.label_owners.size_bytes();
    uint64_t head = head_.load(std::memory_order_relaxed);
    const uint64_t padding = bytes <= BytesToEnd(head) ? 0 : BytesToEnd(head);
    // Acquire pairs with Pop(): the collector has finished with those bytes.
    if (head + padding + bytes - tail_.load(std::memory_order_acquire) >
        memory_.size()) {
      return false;
    }
    if (padding != 0) std::memset(At(head), 0, sizeof(uint64_t));
    head += padding;
    TickHeader header = tick.header;
    header.frame_count = tick.frames.size();
    header.note_bytes = tick.notes.size();
    header.label_owner_count = tick.label_owners.size();
    std::byte* next = Put(At(head), &bytes, sizeof(bytes));
    next = Put(next, &header, sizeof(header));
    next = Put(next, tick.frames.data(), tick.frames.size_bytes());
    next = Put(next, tick.label_owners.data(), tick.label_owners.size_bytes());
    Put(next, tick.notes.data(), tick.notes.size());
    head_.store(head + bytes, std::memory_order_release);
    return true;
  }

  SIGNAL_SAFE bool IsHalfFull() const {
    return head_.load(std::memory_order_relaxed) -
               tail_.load(std::memory_order_relaxed) >
           memory_.size() / 2;
  }

  // The oldest tick, valid until Pop().
  std::optional<Tick> Peek() const {
    const uint64_t tail = tail_.load(std::memory_order_relaxed);
    if (tail == head_.load(std::memory_order_acquire)) return std::nullopt;
    const std::byte* next = At(SkipPadding(tail)) + sizeof(uint64_t);
    Tick tick;
    std::memcpy(&tick.header, next, sizeof(TickHeader));
    next += sizeof(TickHeader);
    tick.frames = {reinterpret_cast<const TickFrame*>(next),
                   tick.header.frame_count};
    next += tick.frames.size_bytes();
    tick.label_owners = {reinterpret_cast<const LabelOwner*>(next),
                         tick.header.label_owner_count};
    tick.notes = {next + tick.label_owners.size_bytes(),
                  tick.header.note_bytes};
    return tick;
  }

  void Pop() {
    const uint64_t start = SkipPadding(tail_.load(std::memory_order_relaxed));
    tail_.store(start + LengthAt(start), std::memory_order_release);
  }

 private:
  SIGNAL_SAFE static std::byte* Put(std::byte* to, const void* from,
                                    size_t bytes) {
    if (bytes != 0) std::memcpy(to, from, bytes);
    return to + bytes;
  }
  std::byte* At(uint64_t position) const {
    return &memory_[position & (memory_.size() - 1)];
  }
  uint64_t BytesToEnd(uint64_t position) const {
    return memory_.size() - (position & (memory_.size() - 1));
  }
  // A record starts with its length. Zero means that it is at the ring's start.
  uint64_t LengthAt(uint64_t position) const {
    uint64_t length = 0;
    std::memcpy(&length, At(position), sizeof(length));
    return length;
  }
  uint64_t SkipPadding(uint64_t position) const {
    return LengthAt(position) == 0 ? position + BytesToEnd(position) : position;
  }

  std::span<std::byte> memory_;
  std::atomic<uint64_t> head_ = 0;
  std::atomic<uint64_t> tail_ = 0;
};

}  // namespace tickwell
