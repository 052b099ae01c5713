// A stream is all that passes between one process and its collector: a ring of
// records, counts, and a few words that go back. It holds no pointer, so it can
// be shared with another process, written by a test, and read after its writers
// have died.

#pragma once

#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "profiler/record/stream/counters.h"
#include "profiler/record/stream/ring.h"
#include "profiler/record/stream/tick.h"
#include "runtime/include/preload_protocol.h"

namespace tickwell {

// It starts as zeroed memory, and the ring follows it.
struct alignas(64) StreamHeader {
  preload::Notice notice;
  // What each tick touches shares a cache line.
  RingEnds ends;
  // The reader changes this to have every note sent again.
  std::atomic<uint32_t> note_generation;
  // A writer that waits for the reader sets this futex, which the reader
  // clears.
  std::atomic<uint32_t> is_awaited;
  // Used by our own thread in the host, since the reader last took it.
  std::atomic<int64_t> helper_cpu_ns;
  // Set while the reader finds the blocked threads. A writer clears it to take
  // that work over.
  std::atomic<uint32_t> is_read_from_outside;
  // Set once nobody reads it, though the recording may go on.
  std::atomic<uint32_t> is_abandoned;
  SharedCounts counts;
};

// Room for several drains' worth of ticks from every processor.
size_t RingBytesFor(uint32_t max_depth);

// For memory of sizeof(StreamHeader) plus a power of two.
inline Ring RingOf(StreamHeader& header, size_t stream_bytes) {
  return {header.ends,
          {reinterpret_cast<std::byte*>(&header + 1),
           stream_bytes - sizeof(header)}};
}

struct ThreadRecord {
  ThreadKey thread;
  char name[16];  // The system's, at its end.
};

// One file at one address; see unwind::Module. Its path follows.
struct ModuleRecord {
  uint32_t index;
  uint16_t is_permanent;
  uint16_t build_id_size;
  uintptr_t bias;
  uintptr_t start;
  uintptr_t end;
  uintptr_t text_start;
  uint8_t build_id[32];
};

// Anonymous memory that has moved or, if `to_bytes` is zero, is gone.
struct RemapRecord {
  uint64_t from;
  uint64_t from_bytes;
  uint64_t to;
  uint64_t to_bytes;
};

// See tw_task_resume. A suspension has frames, so it is a tick.
struct TaskRecord {
  enum class Change : uint64_t { kResume, kAwait, kEnd };

  Change change;
  uint64_t task;
  uint64_t other;
  ThreadKey thread;
  int64_t time_ns;
};

// The small records that later ones depend on may use all of the ring.
template <typename Fixed>
SIGNAL_SAFE bool PushFixed(const Ring& ring, RecordKind kind,
                           const Fixed& fixed, std::string_view rest = {}) {
  return ring.Push(kind, sizeof(fixed) + rest.size(), 0, [&](std::byte* place) {
    std::memcpy(place, &fixed, sizeof(fixed));
    if (!rest.empty())
      std::memcpy(place + sizeof(fixed), rest.data(), rest.size());
  });
}

template <typename Fixed>
std::optional<Fixed> ReadFixed(std::span<const std::byte> payload) {
  Fixed fixed;
  if (payload.size() < sizeof(fixed)) return std::nullopt;
  std::memcpy(&fixed, payload.data(), sizeof(fixed));
  return fixed;
}

// Ticks leave one part in so many of a ring free, for all other records.
inline constexpr size_t kPartsPerReserve = 32;

SIGNAL_SAFE bool PushTick(const Ring& ring, const CapturedTick& tick);
std::string EncodeTick(const CapturedTick& tick);
// Points into `payload`, which is aligned to 8 bytes. Nothing unless it is a
// tick that capture could have made.
std::optional<Tick> DecodeTick(std::span<const std::byte> payload);

// A record of any size. While the ring is too full, it calls make_room(), and
// gives up if that returns false. It leaves part of the ring to ticks, unless
// they refill it as fast as it is read, when the wait would have no end.
// Threads: one at a time.
template <typename MakeRoom>
bool PushPatiently(const Ring& ring, RecordKind kind, std::string_view payload,
                   MakeRoom make_room) {
  // With its header and padding, a piece fits in the reserve.
  const size_t piece_bytes = ring.size() / kPartsPerReserve / 4;
  const auto push = [&](RecordKind as, std::string_view bytes) {
    const uint64_t earlier_end = ring.ends().head;
    size_t spare_bytes = ring.size() / 4;
    while (!ring.Push(as, bytes.size(), spare_bytes, [&](std::byte* place) {
      bytes.copy(reinterpret_cast<char*>(place), bytes.size());
    })) {
      if (!make_room()) return false;
      if (ring.ends().tail >= earlier_end) spare_bytes = 0;
    }
    return true;
  };
  if (payload.size() <= piece_bytes) return push(kind, payload);
  for (RecordKind as = RecordKind::kFirstPiece; payload.size() > piece_bytes;
       as = RecordKind::kPiece, payload.remove_prefix(piece_bytes)) {
    if (!push(as, payload.substr(0, piece_bytes))) return false;
  }
  return push(RecordKind{Index(kind) | kEndsPieces}, payload);
}

}  // namespace tickwell
