// Puts all of the library's C++ memory on mimalloc. The library has its own
// copy of libstdc++ and exports none of these, so the host's are untouched.

#include <new>

#include "tickwell/hashtable/mimalloc_allocator.h"

// A sanitizer brings its own, and must see both ends of each block.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

// libstdc++ builds the array and nothrow forms on these.
void* operator new(size_t bytes, std::align_val_t alignment) {
  void* block = tickwell::MimallocAllocate(bytes == 0 ? 1 : bytes,
                                           static_cast<size_t>(alignment));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void* operator new(size_t bytes) {
  return operator new (bytes, std::align_val_t{alignof(std::max_align_t)});
}

void operator delete(void* block) noexcept { tickwell::MimallocFree(block); }

void operator delete(void* block, size_t) noexcept {
  tickwell::MimallocFree(block);
}

void operator delete(void* block, std::align_val_t) noexcept {
  tickwell::MimallocFree(block);
}

void operator delete(void* block, size_t, std::align_val_t) noexcept {
  tickwell::MimallocFree(block);
}

#endif
