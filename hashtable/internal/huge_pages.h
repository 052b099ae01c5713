// A large table is probed at random, so with small pages nearly every lookup
// also misses the TLB.

#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>

#include <cerrno>

namespace tickwell::table_internal {

// Asks for huge pages for the part of the block that they can cover.
inline void AdviseHugePages(void* block, size_t bytes) {
  constexpr uintptr_t kHugePage = uintptr_t{2} << 20;
  const auto start = reinterpret_cast<uintptr_t>(block);
  const uintptr_t first = (start + kHugePage - 1) & ~(kHugePage - 1);
  const uintptr_t last = (start + bytes) & ~(kHugePage - 1);
  if (first >= last) return;
  const int saved_errno = errno;
  madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
  errno = saved_errno;
}

}  // namespace tickwell::table_internal
#else
namespace tickwell::table_internal {
inline void AdviseHugePages(void*, size_t) {}
}  // namespace tickwell::table_internal
#endif
