// The C library's ways to allocate.

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "runtime/preload/heap/watch.h"
#include "runtime/preload/imports.h"

namespace tickwell::preload {
namespace {

// The two that matter most are called with no check that they are known.
void* FindAndMalloc(size_t bytes);
void FindAndFree(void* block);
constinit std::atomic<void* (*)(size_t)> next_malloc = FindAndMalloc;
constinit std::atomic<void (*)(void*)> next_free = FindAndFree;

// All at once, and before anything has been allocated: dlsym frees the text of
// an earlier error, so it must never be needed by a call that dlerror makes.
[[gnu::constructor(101)]] void FindNextAllocator() {
  if (dlsym == nullptr) return;
  next_free = TW_NEXT(free);
  next_malloc = TW_NEXT(malloc);
  TW_NEXT(calloc);
  TW_NEXT(realloc);
  TW_NEXT(aligned_alloc);
  TW_NEXT(memalign);
  TW_NEXT(valloc);
  TW_NEXT(posix_memalign);
  TW_NEXT(mmap);
  TW_NEXT(munmap);
  TW_NEXT(mremap);
}

void* FindAndMalloc(size_t bytes) {
  FindNextAllocator();
  return next_malloc.load()(bytes);
}

void FindAndFree(void* block) {
  FindNextAllocator();
  next_free.load()(block);
}

// A new size counts as a free and an allocation.
[[gnu::always_inline]] inline void* Reallocate(void* block, size_t bytes) {
  if (block_filter.MayHold(block)) [[unlikely]]
    ForgetIfSampled(block);
  return Allocate<void*, size_t>(bytes, TW_NEXT(realloc), block, bytes);
}

}  // namespace
}  // namespace tickwell::preload

using namespace tickwell::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void* malloc(size_t bytes) noexcept {
  return Allocate<size_t>(bytes, next_malloc.load(std::memory_order_relaxed),
                          bytes);
}

void free(void* block) noexcept {
  Free(block, next_free.load(std::memory_order_relaxed));
}

// If the product overflows, the call fails and is no sample.
void* calloc(size_t count, size_t size) noexcept {
  return Allocate<size_t, size_t>(count * size, TW_NEXT(calloc), count, size);
}

void* realloc(void* block, size_t bytes) noexcept {
  return Reallocate(block, bytes);
}

void* reallocarray(void* block, size_t count, size_t size) noexcept {
  if (size == 0 || count <= SIZE_MAX / size)
    return Reallocate(block, count * size);
  errno = ENOMEM;
  return nullptr;
}

void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return Allocate<size_t, size_t>(bytes, TW_NEXT(aligned_alloc), alignment,
                                  bytes);
}

void* memalign(size_t alignment, size_t bytes) noexcept {
  return Allocate<size_t, size_t>(bytes, TW_NEXT(memalign), alignment, bytes);
}

void* valloc(size_t bytes) noexcept {
  return Allocate<size_t>(bytes, TW_NEXT(valloc), bytes);
}

int posix_memalign(void** block, size_t alignment, size_t bytes) noexcept {
  const uint64_t weight = Skips(bytes) ? 0 : Weigh(bytes);
  const int error = TW_NEXT(posix_memalign)(block, alignment, bytes);
  if (error == 0 && weight != 0)
    Sample({*block, bytes, weight}, RegistersOfCaller());
  return error;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
