// Python's allocator cuts small blocks from arenas that it maps, and passes
// larger ones on to malloc. So only the small ones are counted here, and the
// arenas nowhere. A block that is to be a sample is asked for at a larger size.
// Its free then comes to `free`, and Python's own needs no wrapper.
//
// Without the GIL the allocator is mimalloc, which serves every size, so all
// calls are wrapped. PYTHONMALLOC and -X dev replace the wrappers as Python
// starts, and the arenas are then counted in place of what is in them.

#include "runtime/cpython/allocations.h"

#include <atomic>
#include <cstring>
#include <utility>

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/module_support.h"

namespace tickwell::cpython {
namespace {

using preload::Countdown;

constexpr size_t kLargestSmallBlock = 512;
constexpr size_t kSizeStep = 16;

constinit preload::HeapWatch heap_watch = {};
constinit std::atomic<bool> has_seen_objects = false;

// The GIL guards them. Interpreters with GILs of their own may lose a few
// bytes of each other's counts.
constinit Countdown small_countdowns[kLargestSmallBlock / kSizeStep + 1] = {};

Countdown& ThreadsCountdown(size_t bytes) {
  char* place = static_cast<char*>(__builtin_thread_pointer()) +
                heap_watch.countdowns_offset;
  return reinterpret_cast<preload::Countdowns*>(place)->Of(bytes);
}

// The wrappers of one of Python's domains of memory.
template <int kDomain, bool kHasGil>
class Domain {
 public:
  static void Wrap() {
    PyMemAllocatorEx raw;
    PyMem_GetAllocator(kRawDomain, &raw);
    PyMem_GetAllocator(kDomain, &pythons_);
    // Some builds take everything from malloc.
    if (pythons_.allocate == raw.allocate && pythons_.context == raw.context)
      return;
    PyMemAllocatorEx ours = {pythons_.context, Allocate, AllocateZeroed,
                             Reallocate, kHasGil ? pythons_.release : Release};
    PyMem_SetAllocator(kDomain, &ours);
  }

  static bool IsWrapped() {
    PyMemAllocatorEx present;
    PyMem_GetAllocator(kDomain, &present);
    return present.allocate == Allocate;
  }

 private:
  [[gnu::always_inline]] static Countdown& CountdownOf(size_t bytes) {
    return kHasGil ? small_countdowns[bytes / kSizeStep]
                   : ThreadsCountdown(bytes);
  }

  [[gnu::always_inline]] static bool Skips(size_t bytes) {
    return (kHasGil && bytes > kLargestSmallBlock) ||
           CountdownOf(bytes).Skips(bytes);
  }

  // Zeroed, and not counted by malloc's wrapper.
  static void* AllocateForSample(size_t bytes) {
    if (!kHasGil) return pythons_.allocate_zeroed(pythons_.context, 1, bytes);
    constexpr size_t kBytes = kLargestSmallBlock + 1;
    Countdown& countdown = ThreadsCountdown(kBytes);
    const Countdown earlier =
        std::exchange(countdown, {.bytes_left = UINT64_MAX});
    void* block = pythons_.allocate_zeroed(pythons_.context, 1, kBytes);
    countdown = earlier;
    return block;
  }

  // Only a jump may lead here, so that the caller is Python.
  [[gnu::noinline]] static void* AllocateAndSample(size_t bytes) {
    has_seen_objects = true;
    const uint64_t weight = heap_watch.weigh(CountdownOf(bytes), bytes);
    if (weight == 0)
      return pythons_.allocate_zeroed(pythons_.context, 1, bytes);
    void* block = AllocateForSample(bytes);
    if (block != nullptr)
      heap_watch.sample({block, bytes, weight}, preload::RegistersOfCaller());
    return block;
  }

  static void* Allocate(void* context, size_t bytes) {
    if (Skips(bytes)) [[likely]]
      return pythons_.allocate(context, bytes);
    return AllocateAndSample(bytes);
  }

  // Python has checked that the product does not overflow.
  static void* AllocateZeroed(void* context, size_t count, size_t size) {
    if (Skips(count * size)) [[likely]]
      return pythons_.allocate_zeroed(context, count, size);
    return AllocateAndSample(count * size);
  }

  static void* Reallocate(void* context, void* block, size_t bytes) {
    if (block == nullptr) return Allocate(context, bytes);
    if (kHasGil && bytes > kLargestSmallBlock)
      return pythons_.reallocate(context, block, bytes);
    return Resize(context, block, bytes);
  }

  [[gnu::noinline]] static void* Resize(void* context, void* block,
                                        size_t bytes) {
    if (!kHasGil && heap_watch.filter->MayHold(block)) heap_watch.freed(block);
    // A block from malloc stays there as it shrinks, and is counted there.
    const uint64_t bytes_left = ThreadsCountdown(bytes).bytes_left;
    void* moved = pythons_.reallocate(context, block, bytes);
    if (moved == nullptr || ThreadsCountdown(bytes).bytes_left != bytes_left ||
        Skips(bytes))
      return moved;
    const uint64_t weight = heap_watch.weigh(CountdownOf(bytes), bytes);
    void* sampled = weight == 0 ? nullptr
                    : kHasGil   ? AllocateForSample(bytes)
                                : moved;
    if (sampled == nullptr) return moved;
    if (sampled != moved) {
      std::memcpy(sampled, moved, bytes);
      pythons_.release(context, moved);
    }
    heap_watch.sample({sampled, bytes, weight}, preload::RegistersOfCaller());
    return sampled;
  }

  static void Release(void* context, void* block) {
    if (heap_watch.filter->MayHold(block)) [[unlikely]]
      heap_watch.freed(block);
    pythons_.release(context, block);
  }

  static inline constinit PyMemAllocatorEx pythons_ = {};
};

template <bool kHasGil>
void WrapDomains() {
  Domain<kMemoryDomain, kHasGil>::Wrap();
  Domain<kObjectDomain, kHasGil>::Wrap();
  // tracemalloc may later stand in front of ours.
  heap_watch.ignore_arenas_of(PyCode_Type, [] {
    return has_seen_objects || Domain<kObjectDomain, kHasGil>::IsWrapped();
  });
}

// A program that embeds Python may go on once the interpreter has gone.
bool IsPythonClosing() {
  return IsFinalizing() && PyInterpreterState_Main() != nullptr;
}

}  // namespace

void WatchObjects(const preload::HeapWatch& watch) {
  heap_watch = watch;
  watch.ask_if_closing(IsPythonClosing);
  GetAdapter().interpreter.layout.is_free_threaded() ? WrapDomains<false>()
                                                     : WrapDomains<true>();
}

}  // namespace tickwell::cpython
