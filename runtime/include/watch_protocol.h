// What libtickwell.so, the preloaded files that watch a program's allocator and
// its locks, and our own adapters agree on. Private to one release, and not
// installed.
//
// These calls are made from inside malloc and the C library's locks. So none
// takes a lock, allocates or changes errno.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "profiler/unwind/registers.h"

namespace tickwell::preload {

// Each is preloaded only for its mode, ahead of any allocator.
inline constexpr char kHeapLibraryName[] = "libtickwell_heap.so";
inline constexpr char kLocksLibraryName[] = "libtickwell_locks.so";

// Follows a program's name.
inline constexpr char kHasOwnMalloc[] =
    " brings its own malloc, which Tickwell cannot watch, so only the memory "
    "that it maps or reports is counted";

// Where the function that this is inlined into was called from, so that a stack
// walked from there has none of our frames.
[[gnu::always_inline]] inline unwind::Registers RegistersOfCaller() {
  return {.pc = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1,
          .sp = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),
          .fp = *static_cast<const uintptr_t*>(__builtin_frame_address(0))};
}

// The way to a thread's next sample among blocks of some sizes. It starts as
// zeroed memory.
struct Countdown {
  // Counts the bytes and returns true, unless they may hold a sample.
  [[gnu::always_inline]] bool Skips(size_t bytes) {
    if (bytes >= bytes_left) [[unlikely]]
      return false;
    bytes_left -= bytes;
    return true;
  }

  uint64_t bytes_left;
  uint32_t gap_bytes;  // Zero until the first gap has been drawn.
};

// How often a heap that is not being sampled looks whether that has changed.
inline constexpr uint32_t kIdleGapBytes = 32 << 10;

// Sizes are counted down apart. So short-lived blocks of other sizes do not
// make a leak's samples a matter of luck.
struct Countdowns {
  [[gnu::always_inline]] Countdown& Of(size_t bytes) {
    return by_size[static_cast<uint32_t>(bytes) * 0x9e3779b1U >> (32 - kBits)];
  }

  static constexpr int kBits = 5;
  Countdown by_size[1 << kBits];
};

// How many of the sampled blocks that are live map to each byte. Nearly every
// free ends at one load, and neighbouring blocks share a cache line.
struct BlockFilter {
  [[gnu::always_inline]] static size_t IndexOf(const void* block) {
    const auto address = reinterpret_cast<uintptr_t>(block);
    return static_cast<uint16_t>((address >> 4) + (address >> 20) * 0x9e37);
  }
  [[gnu::always_inline]] bool MayHold(const void* block) const {
    return counts[IndexOf(block)].load(std::memory_order_relaxed) != 0;
  }

  static constexpr size_t kSize = 1 << 16;
  std::atomic<uint8_t> counts[kSize];
};

struct Allocation {
  const void* block;
  size_t bytes;
  uint64_t weight_bytes;
  bool is_map;
};

// What libtickwell.so does for the file that watches the allocator.
struct HeapHooks {
  // For bytes that `Skips` would not count. Zero if they are no sample.
  uint64_t (*weigh)(Countdown& countdown, size_t bytes);
  // Returns whether it was sampled.
  bool (*sample)(const Allocation& allocation, const unwind::Registers& caller);
  // Before the block can be reused.
  void (*free)(const void* block);
  // For a sampled block whose free would go unseen.
  void (*lose)(const void* block);
  // `to_bytes` is zero for memory that is unmapped.
  void (*remap)(const void* from, size_t from_bytes, const void* to,
                size_t to_bytes);
};

// What that file offers the adapter of a runtime with an allocator of its own.
struct HeapWatch {
  ptrdiff_t countdowns_offset;  // From any thread's pointer.
  const BlockFilter* filter;
  // As in HeapHooks. A block that is sampled here may be freed by `free`.
  uint64_t (*weigh)(Countdown& countdown, size_t bytes);
  void (*sample)(const Allocation& allocation, const unwind::Registers& caller);
  // For a block that the filter may hold.
  void (*freed)(const void* block);
  // While the adapter counts that allocator's blocks, the private maps that
  // this code's binary makes are its arenas, and are left out.
  void (*ignore_arenas_of)(const void* code, bool (*counts_blocks)());
  // While it returns true, the runtime is closing, and what it frees stays
  // live.
  void (*ask_if_closing)(bool (*is_closing)());
  // Not for adapters. Nothing is sampled before this call.
  void (*start)(const HeapHooks* hooks);
};

// The threads that are waiting for one lock. See capture/lock_waits.h.
struct alignas(32) LockSlot {
  std::atomic<uint64_t> account;  // Zero if a release need not be reported.
  std::atomic<const void*> lock;
  std::atomic<int64_t> released_ns;
};

struct LockSlots {
  [[gnu::always_inline]] LockSlot& Of(const void* lock) {
    return slots[reinterpret_cast<uintptr_t>(lock) * 0x9e3779b97f4a7c15 >>
                 (64 - kBits)];
  }
  [[gnu::always_inline]] bool MayBeAwaited(const void* lock) {
    return Of(lock).account.load(std::memory_order_relaxed) != 0;
  }

  static constexpr int kBits = 11;
  LockSlot slots[1 << kBits];
};

struct LockWait {
  const void* lock;
  uint64_t token;  // From begin_wait.
  bool is_acquired;
  bool is_gil;
};

// What libtickwell.so does for whatever watches locks.
struct LockHooks {
  LockSlots* slots;
  uint64_t (*begin_wait)(const void* lock);
  void (*end_wait)(const LockWait& wait, const unwind::Registers& caller);
  // Before a release: the waiting that its holder has caused, if that is to be
  // a sample.
  int64_t (*take_blame)(const void* lock);
  // Best after the release. `acquirer` is where the lock was taken, or null.
  void (*blame)(const void* lock, int64_t weight_ns,
                const unwind::Registers& caller,
                const unwind::Registers* acquirer);
};

}  // namespace tickwell::preload

// The ways into those two files. `sees_malloc` is set to whether the program's
// calls of malloc reach the first.
extern "C" {
const tickwell::preload::HeapWatch* tw_private_watch_heap(bool* sees_malloc);
void tw_private_watch_locks(const tickwell::preload::LockHooks* hooks);
}
