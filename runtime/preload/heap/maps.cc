// Anonymous memory that a program maps for itself.

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdarg>

#include "runtime/preload/heap/watch.h"
#include "runtime/preload/imports.h"

#pragma weak getpagesize

namespace tickwell::preload {
namespace {

size_t InWholePages(size_t bytes) {
  const size_t page = getpagesize();
  return (bytes + page - 1) & -page;
}

void NoteRemap(const void* from, size_t from_bytes, const void* to,
               size_t to_bytes) {
  if (const HeapHooks* hooks = ActiveHooks())
    hooks->remap(from, InWholePages(from_bytes), to, InWholePages(to_bytes));
}

[[gnu::always_inline]] inline void* MapMemory(void* place, size_t length,
                                              int protection, int flags, int fd,
                                              off_t offset) {
  const unwind::Registers caller = RegistersOfCaller();
  void* block = TW_NEXT(mmap)(place, length, protection, flags, fd, offset);
  if (block == MAP_FAILED) return block;
  if ((flags & MAP_FIXED) != 0) NoteRemap(block, length, nullptr, 0);
  // What cannot be written only reserves addresses.
  if ((flags & MAP_ANONYMOUS) == 0 || (protection & PROT_WRITE) == 0 ||
      ((flags & MAP_SHARED) == 0 && IsArenaMaker(caller.pc)))
    return block;
  const size_t bytes = InWholePages(length);
  if (const uint64_t weight = Skips(bytes) ? 0 : Weigh(bytes))
    Sample({block, bytes, weight, /*is_map=*/true}, caller);
  return block;
}

}  // namespace
}  // namespace tickwell::preload

using namespace tickwell::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void* mmap(void* place, size_t length, int protection, int flags, int fd,
           off_t offset) noexcept {
  return MapMemory(place, length, protection, flags, fd, offset);
}

void* mmap64(void* place, size_t length, int protection, int flags, int fd,
             off64_t offset) noexcept {
  return MapMemory(place, length, protection, flags, fd, offset);
}

int munmap(void* block, size_t length) noexcept {
  // First, since another thread may be given the addresses at once.
  if (reinterpret_cast<uintptr_t>(block) % getpagesize() == 0)
    NoteRemap(block, length, nullptr, 0);
  return TW_NEXT(munmap)(block, length);
}

void* mremap(void* from, size_t from_bytes, size_t to_bytes, int flags,
             ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* place = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0
                    ? va_arg(rest, void*)
                    : nullptr;
  va_end(rest);
  void* to = TW_NEXT(mremap)(from, from_bytes, to_bytes, flags, place);
  if (to != MAP_FAILED) NoteRemap(from, from_bytes, to, to_bytes);
  return to;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
