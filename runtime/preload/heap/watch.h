// What the wrappers of a program's allocator share. Each counts its bytes and
// jumps to the function that it hides, unless they may hold a sample.
//
// Threads: any.

#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/include/watch_protocol.h"

// Or each use would go through the table of imports.
#pragma GCC visibility push(hidden)

namespace tickwell::preload {

struct CodeRange {
  bool Contains(uintptr_t address) const { return address - start < bytes; }

  uintptr_t start;
  uintptr_t bytes;
};

[[gnu::tls_model(
    "initial-exec")]] inline constinit thread_local Countdowns countdowns = {};
inline constinit BlockFilter block_filter = {};

// Empty if that is the C library, which calls nothing of ours for itself. Set
// when this file is loaded.
inline constinit CodeRange allocator_code = {};

// Until then, what is allocated is for this file's own lookups.
inline constinit std::atomic<bool> has_loaded = false;

// Empty if the address is in no binary.
CodeRange BinaryAround(const void* address);

// Null until a recording has been joined, and from when the program begins to
// exit. So what it frees as it ends stays live.
const HeapHooks* ActiveHooks();

// For bytes that the countdown would not skip. Zero if they are no sample.
uint64_t Weigh(size_t bytes);
void Sample(const Allocation& allocation, const unwind::Registers& caller);
void ForgetIfSampled(const void* block);

// Whether the code at `caller` maps memory that another wrapper counts.
bool IsArenaMaker(uintptr_t caller);

[[gnu::always_inline]] inline bool Skips(size_t bytes) {
  return countdowns.Of(bytes).Skips(bytes);
}

// Only a jump may lead here from the wrapper, so that the caller is the
// program.
template <typename... Arguments>
[[gnu::noinline, gnu::noclone]] void* AllocateAndSample(
    size_t bytes, void* (*allocate)(Arguments...), Arguments... arguments) {
  const unwind::Registers caller = RegistersOfCaller();
  // First, since the allocator may call a wrapper for the same bytes.
  const uint64_t weight = Weigh(bytes);
  void* block = allocate(arguments...);
  if (block != nullptr && weight != 0) Sample({block, bytes, weight}, caller);
  return block;
}

template <typename... Arguments>
[[gnu::always_inline]] inline void* Allocate(size_t bytes,
                                             void* (*allocate)(Arguments...),
                                             Arguments... arguments) {
  if (Skips(bytes)) [[likely]]
    return allocate(arguments...);
  return AllocateAndSample(bytes, allocate, arguments...);
}

template <typename... Arguments>
[[gnu::noinline]] void ForgetAndFree(void* block,
                                     void (*release)(void*, Arguments...),
                                     Arguments... arguments) {
  ForgetIfSampled(block);
  release(block, arguments...);
}

template <typename... Arguments>
[[gnu::always_inline]] inline void Free(void* block,
                                        void (*release)(void*, Arguments...),
                                        Arguments... arguments) {
  if (!block_filter.MayHold(block)) [[likely]]
    return release(block, arguments...);
  ForgetAndFree(block, release, arguments...);
}

}  // namespace tickwell::preload

#pragma GCC visibility pop
