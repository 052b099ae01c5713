#include "runtime/preload/heap/watch.h"

#include <dlfcn.h>

#include <cstdlib>
#include <span>

#include "runtime/preload/imports.h"

#pragma weak _dl_find_object

extern "C" [[gnu::weak]] int __cxa_thread_atexit_impl(void (*run)(void*),
                                                      void* argument,
                                                      void* library);

namespace tickwell::preload {
namespace {

constinit std::atomic<const HeapHooks*> heap_hooks = nullptr;
constinit std::atomic<bool (*)()> is_runtime_closing = nullptr;
constinit std::atomic<bool> is_exiting = false;
constinit CodeRange runtime_code = {};
bool (*counts_runtimes_blocks)() = nullptr;

// The sampled blocks that are live, in a cache line for each of the filter's
// counts. Only pages that are used take memory.
alignas(64) constinit std::atomic<
    const void*> sampled_blocks[BlockFilter::kSize][8] = {};

// Returns false if there is no room.
bool RememberBlock(const void* block) {
  const size_t index = BlockFilter::IndexOf(block);
  for (const auto& slot : sampled_blocks[index]) {
    if (slot == block)
      return true;  // It was freed by a call that we do not see.
  }
  for (auto& slot : sampled_blocks[index]) {
    const void* none = nullptr;
    if (!slot.compare_exchange_strong(none, block)) continue;
    ++block_filter.counts[index];
    return true;
  }
  return false;
}

uint64_t WeighIn(Countdown& countdown, size_t bytes) {
  if (const HeapHooks* hooks = ActiveHooks())
    return hooks->weigh(countdown, bytes);
  countdown = {.bytes_left = kIdleGapBytes};
  return 0;
}

// A call through the first `malloc` in the program's scope moves our countdown
// if it comes to us.
bool SeesMalloc() {
  constexpr size_t kBytes = 1;
  Countdown& countdown = countdowns.Of(kBytes);
  countdown = {.bytes_left = kIdleGapBytes};
  void* block = reinterpret_cast<void* (*)(size_t)>(
      dlsym(RTLD_DEFAULT, "malloc"))(kBytes);
  const bool is_seen = countdown.bytes_left != kIdleGapBytes;
  reinterpret_cast<void (*)(void*)>(dlsym(RTLD_DEFAULT, "free"))(block);
  return is_seen;
}

void Start(const HeapHooks* hooks) {
  // It runs before any other handler when the main thread exits.
  __cxa_thread_atexit_impl([](void*) { is_exiting = true; }, nullptr,
                           &is_exiting);
  countdowns = {};
  heap_hooks = hooks;
}

constinit HeapWatch the_watch = {
    .filter = &block_filter,
    .weigh = WeighIn,
    .sample = Sample,
    .freed = ForgetIfSampled,
    .ignore_arenas_of =
        [](const void* code, bool (*counts_blocks)()) {
          counts_runtimes_blocks = counts_blocks;
          runtime_code = BinaryAround(code);
        },
    .ask_if_closing =
        [](bool (*is_closing)()) { is_runtime_closing = is_closing; },
    .start = Start};

}  // namespace

CodeRange BinaryAround(const void* address) {
  dl_find_object found;
  if (_dl_find_object == nullptr ||
      _dl_find_object(const_cast<void*>(address), &found) != 0)
    return {};
  const auto start = reinterpret_cast<uintptr_t>(found.dlfo_map_start);
  return {start, reinterpret_cast<uintptr_t>(found.dlfo_map_end) - start};
}

const HeapHooks* ActiveHooks() {
  const auto is_closing = is_runtime_closing.load();
  return !has_loaded || is_exiting || (is_closing != nullptr && is_closing())
             ? nullptr
             : heap_hooks.load();
}

uint64_t Weigh(size_t bytes) { return WeighIn(countdowns.Of(bytes), bytes); }

void Sample(const Allocation& allocation, const unwind::Registers& caller) {
  const HeapHooks* hooks = heap_hooks;
  if (allocator_code.Contains(caller.pc) || !hooks->sample(allocation, caller))
    return;
  if (!allocation.is_map && !RememberBlock(allocation.block))
    hooks->lose(allocation.block);
}

void ForgetIfSampled(const void* block) {
  const size_t index = BlockFilter::IndexOf(block);
  for (auto& slot : sampled_blocks[index]) {
    if (block == nullptr || slot.load(std::memory_order_relaxed) != block)
      continue;
    slot = nullptr;
    --block_filter.counts[index];
    if (const HeapHooks* hooks = ActiveHooks()) hooks->free(block);
    return;
  }
}

bool IsArenaMaker(uintptr_t caller) {
  return allocator_code.Contains(caller) ||
         (runtime_code.Contains(caller) && counts_runtimes_blocks());
}

}  // namespace tickwell::preload

using namespace tickwell::preload;

const HeapWatch* tw_private_watch_heap(bool* sees_malloc) {
  the_watch.countdowns_offset = reinterpret_cast<char*>(&countdowns) -
                                static_cast<char*>(__builtin_thread_pointer());
  *sees_malloc = SeesMalloc();
  return &the_watch;
}
