// The ring that carries one process's records, from all of its threads and
// their signal handlers, to one reader. The order of records is that in which
// things happened.
//
// Threads: any writes, and none waits. RingReader reads.
// Invariant: 0 <= head - tail <= capacity, and no record wraps around the end.
// Memory: the caller's, never grown. It may be shared with another process.
// When full: Push fails, and the caller counts the loss.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "profiler/base/signal_safe.h"

namespace tickwell {

enum class RecordKind : uint32_t {
  kPadding,
  kTick,
  kEvent,
  kModule,
  kThreadStart,
  kThreadEnd,
  kEventsLost,  // What earlier events said may no longer be true.
  kBlockFreed,  // A SampledBlock's serial.
  kRemap,
  kTask,
  // A record too large for the ring comes in these, and then the rest under its
  // own kind with kEndsPieces. One thread at a time may write such a record.
  kFirstPiece,
  kPiece,
};
inline constexpr uint32_t kEndsPieces = 1 << 8;

// A writer takes room by moving the head, and writes the stamp last. The stamp
// follows from the position, so memory needs no clearing, and a reader can find
// the next record after one whose writer died.
struct RecordHeader {
  uint64_t stamp;
  uint32_t payload_bytes;
  RecordKind kind;

  static uint64_t StampAt(uint64_t position) {
    return position ^ 0xc3a5'71c4'3e11'9b07;
  }
  static uint64_t TotalBytes(uint64_t payload_bytes) {
    return (payload_bytes + 2 * sizeof(RecordHeader) - 1) &
           -sizeof(RecordHeader);
  }
};

// Bytes ever written, and ever read.
struct RingEnds {
  std::atomic<uint64_t> head;
  std::atomic<uint64_t> tail;
};

class Ring {
 public:
  Ring() = default;
  // The size is a power of two, and the memory is aligned to 16 bytes.
  Ring(RingEnds& ends, std::span<std::byte> memory)
      : ends_(&ends), memory_(memory) {}

  // Calls fill(place) to write the payload, unless that would leave fewer than
  // `spare_bytes` for records that matter more.
  template <typename Fill>
  SIGNAL_SAFE bool Push(RecordKind kind, size_t payload_bytes,
                        size_t spare_bytes, Fill fill) const {
    const uint64_t bytes = RecordHeader::TotalBytes(payload_bytes);
    uint64_t head = 0;
    uint64_t padding = 0;
    do {
      // Acquire pairs with the reader: it has finished with those bytes.
      const uint64_t tail = ends_->tail.load(std::memory_order_acquire);
      head = ends_->head.load(std::memory_order_relaxed);
      padding = bytes <= BytesToEnd(head) ? 0 : BytesToEnd(head);
      if (head - tail + padding + bytes + spare_bytes > size()) return false;
    } while (!ends_->head.compare_exchange_weak(head, head + padding + bytes));
    if (padding != 0) {
      Commit(head, RecordKind::kPadding, padding - sizeof(RecordHeader));
    }
    fill(reinterpret_cast<std::byte*>(HeaderAt(head + padding) + 1));
    Commit(head + padding, kind, payload_bytes);
    return true;
  }

  SIGNAL_SAFE size_t size() const { return memory_.size(); }
  SIGNAL_SAFE size_t used_bytes() const {
    const uint64_t tail = ends_->tail.load(std::memory_order_acquire);
    return ends_->head.load(std::memory_order_relaxed) - tail;
  }
  SIGNAL_SAFE RingEnds& ends() const { return *ends_; }

  SIGNAL_SAFE RecordHeader* HeaderAt(uint64_t position) const {
    return reinterpret_cast<RecordHeader*>(
        memory_.data() + (position & (size() - sizeof(RecordHeader))));
  }
  SIGNAL_SAFE uint64_t BytesToEnd(uint64_t position) const {
    return size() - (position & (size() - sizeof(RecordHeader)));
  }

 private:
  SIGNAL_SAFE void Commit(uint64_t position, RecordKind kind,
                          size_t payload_bytes) const {
    RecordHeader* header = HeaderAt(position);
    header->payload_bytes = payload_bytes;
    header->kind = kind;
    __atomic_store_n(&header->stamp, RecordHeader::StampAt(position),
                     __ATOMIC_RELEASE);
  }

  RingEnds* ends_ = nullptr;
  std::span<std::byte> memory_;
};

}  // namespace tickwell
