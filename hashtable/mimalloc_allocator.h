// Memory from mimalloc, without disturbing the program's own allocator.
//
// Linking Debian's mimalloc would replace malloc and operator new for the whole
// process, so it is opened privately on first use. Where it is not installed,
// under a sanitizer, and under `ulimit -v`, memory comes from malloc.
//
// Threads: any, but the first call takes the loader's lock; a library that
// starts threads from a constructor should call UsingMimalloc() first.
// Nothing here calls operator new, so one may be built on it. A block must be
// freed by the shared library or program that allocated it.

#pragma once

#include <dlfcn.h>
#include <sys/resource.h>

#include <cstddef>
#include <cstdlib>
#include <new>
#include <type_traits>

namespace tickwell {
namespace mimalloc_internal {

using AllocateFunction = void* (*)(size_t bytes, size_t alignment);
using FreeFunction = void (*)(void* block);

inline void* SystemAllocate(size_t bytes, size_t alignment) {
  if (alignment <= alignof(std::max_align_t)) return std::malloc(bytes);
  void* block = nullptr;
  return posix_memalign(&block, alignment, bytes) == 0 ? block : nullptr;
}

struct Heap {
  AllocateFunction allocate = SystemAllocate;
  FreeFunction free = std::free;
};

inline Heap OpenHeap() {
  // Sanitizers cannot see into mimalloc, and abort on RTLD_DEEPBIND.
  if (dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != nullptr) return {};
  // It reserves 32 MB of address space for each thread that allocates.
  rlimit space = {};
  if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    return {};
  }
  // DEEPBIND keeps mimalloc's inner calls away from a host's own mi_* symbols.
  void* library = dlopen("libmimalloc.so.2",
                         RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE | RTLD_DEEPBIND);
  void* allocate = library ? dlsym(library, "mi_malloc_aligned") : nullptr;
  void* free = library ? dlsym(library, "mi_free") : nullptr;
  dlerror();  // The host must not find our failures there.
  if (allocate == nullptr || free == nullptr) return {};
  return {reinterpret_cast<AllocateFunction>(allocate),
          reinterpret_cast<FreeFunction>(free)};
}

inline const Heap& TheHeap() {
  static const Heap heap = OpenHeap();
  return heap;
}

}  // namespace mimalloc_internal

inline bool UsingMimalloc() noexcept {
  return mimalloc_internal::TheHeap().allocate !=
         mimalloc_internal::SystemAllocate;
}

// Returns null on failure. `alignment` is a power of two.
inline void* MimallocAllocate(
    size_t bytes, size_t alignment = alignof(std::max_align_t)) noexcept {
  return mimalloc_internal::TheHeap().allocate(bytes, alignment);
}

// Accepts null.
inline void MimallocFree(void* block) noexcept {
  mimalloc_internal::TheHeap().free(block);
}

template <typename T>
struct MimallocAllocator {
  using value_type = T;
  using is_always_equal = std::true_type;

  MimallocAllocator() = default;
  template <typename Other>
  MimallocAllocator(const MimallocAllocator<Other>&) noexcept {}

  T* allocate(size_t count) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
    constexpr size_t kSize = sizeof(T);
    void* block = count > ~size_t{0} / kSize
                      ? nullptr
                      : MimallocAllocate(count * kSize, alignof(T));
    if (block != nullptr) return static_cast<T*>(block);
#ifdef __cpp_exceptions
    throw std::bad_alloc();
#else
    std::abort();
#endif
  }
  void deallocate(T* block, size_t) noexcept { MimallocFree(block); }

  template <typename Other>
  bool operator==(const MimallocAllocator<Other>&) const noexcept {
    return true;
  }
};

}  // namespace tickwell
