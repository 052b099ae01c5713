// Python's allocator cuts small blocks from arenas that it maps, and passes
// larger ones on to malloc. So only the small ones are counted here, and the
// arenas nowhere. PYTHONMALLOC and -X dev replace these wrappers as Python
// starts, and the arenas are then counted in place of what is in them.

#include "runtime/cpython/allocations.h"

#include <atomic>

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/module_support.h"

namespace tickwell::cpython {
namespace {

constexpr size_t kLargestSmallBlock = 512;

constinit preload::HeapWatch heap_watch = {};
constinit size_t largest_own_block = 0;
constinit std::atomic<bool> has_seen_objects = false;

template <int kDomain>
constinit PyMemAllocatorEx pythons_allocator = {};

[[gnu::always_inline]] inline preload::Countdown& CountdownFor(size_t bytes) {
  char* place = static_cast<char*>(__builtin_thread_pointer()) +
                heap_watch.countdowns_offset;
  return reinterpret_cast<preload::Countdowns*>(place)->Of(bytes);
}

[[gnu::always_inline]] inline bool SkipsObject(size_t bytes) {
  return bytes > largest_own_block || CountdownFor(bytes).Skips(bytes);
}

// Only a jump may lead here, so that the caller is Python.
template <typename... Sizes>
[[gnu::noinline]] void* AllocateAndSampleObject(void* context, size_t bytes,
                                                void* (*allocate)(void*,
                                                                  Sizes...),
                                                Sizes... sizes) {
  has_seen_objects = true;
  void* block = allocate(context, sizes...);
  if (block != nullptr)
    heap_watch.allocated(block, bytes, preload::RegistersOfCaller());
  return block;
}

template <int kDomain>
void* AllocateObject(void* context, size_t bytes) {
  const auto allocate = pythons_allocator<kDomain>.allocate;
  if (SkipsObject(bytes)) [[likely]]
    return allocate(context, bytes);
  return AllocateAndSampleObject(context, bytes, allocate, bytes);
}

template <int kDomain>
void* AllocateZeroedObject(void* context, size_t count, size_t size) {
  const auto allocate = pythons_allocator<kDomain>.allocate_zeroed;
  if (SkipsObject(count * size)) [[likely]]
    return allocate(context, count, size);
  return AllocateAndSampleObject(context, count * size, allocate, count, size);
}

template <int kDomain>
void* ReallocateObject(void* context, void* block, size_t bytes) {
  if (heap_watch.filter->MayHold(block)) [[unlikely]]
    heap_watch.freed(block);
  // A block from malloc stays there as it shrinks, and is counted there.
  const uint64_t bytes_left = CountdownFor(bytes).bytes_left;
  void* moved = pythons_allocator<kDomain>.reallocate(context, block, bytes);
  if (moved != nullptr && CountdownFor(bytes).bytes_left == bytes_left &&
      !SkipsObject(bytes))
    heap_watch.allocated(moved, bytes, preload::RegistersOfCaller());
  return moved;
}

template <int kDomain>
[[gnu::noinline]] void ForgetAndReleaseObject(void* context, void* block) {
  heap_watch.freed(block);
  pythons_allocator<kDomain>.release(context, block);
}

template <int kDomain>
void ReleaseObject(void* context, void* block) {
  if (heap_watch.filter->MayHold(block)) [[unlikely]]
    return ForgetAndReleaseObject<kDomain>(context, block);
  pythons_allocator<kDomain>.release(context, block);
}

template <int kDomain>
void WrapDomain() {
  PyMemAllocatorEx raw;
  PyMem_GetAllocator(kRawDomain, &raw);
  PyMemAllocatorEx& pythons = pythons_allocator<kDomain>;
  PyMem_GetAllocator(kDomain, &pythons);
  // Some builds take everything from malloc.
  if (pythons.allocate == raw.allocate && pythons.context == raw.context)
    return;
  PyMemAllocatorEx ours = {pythons.context, AllocateObject<kDomain>,
                           AllocateZeroedObject<kDomain>,
                           ReallocateObject<kDomain>, ReleaseObject<kDomain>};
  PyMem_SetAllocator(kDomain, &ours);
}

// tracemalloc may later stand in front of ours.
bool CountsObjects() {
  if (has_seen_objects) return true;
  PyMemAllocatorEx present;
  PyMem_GetAllocator(kObjectDomain, &present);
  return present.allocate == AllocateObject<kObjectDomain>;
}

// A program that embeds Python may go on once the interpreter has gone.
bool IsPythonClosing() {
  return IsFinalizing() && PyInterpreterState_Main() != nullptr;
}

}  // namespace

void WatchObjects(const preload::HeapWatch& watch) {
  heap_watch = watch;
  // Without the GIL the allocator is mimalloc, which serves every size.
  largest_own_block = GetAdapter().interpreter.layout.is_free_threaded()
                          ? SIZE_MAX
                          : kLargestSmallBlock;
  watch.ask_if_closing(IsPythonClosing);
  watch.ignore_arenas_of(PyCode_Type, CountsObjects);
  WrapDomain<kMemoryDomain>();
  WrapDomain<kObjectDomain>();
}

}  // namespace tickwell::cpython
