/* A large table is probed at random, so with small pages nearly every lookup
 * also misses the TLB. */

#pragma once

#include "tickwell/hashtable/internal/c_and_cpp.h"

#ifdef __linux__
#include <errno.h>
#include <sys/mman.h>

#ifdef MADV_HUGEPAGE
#define TWI_MADV_HUGEPAGE MADV_HUGEPAGE
#else /* Strict C99 hides both. */
#define TWI_MADV_HUGEPAGE 14
int madvise(void* start, size_t bytes, int advice);
#endif

/* Asks for huge pages for the part of the block that they can cover. */
TWI_INLINED void twi_advise_huge_pages(void* block, size_t bytes) {
  const size_t huge_page = 2 << 20;
  const size_t skipped = -TWI_ADDRESS(block) % huge_page;
  if (TWI_LIKELY(bytes < huge_page || bytes - huge_page < skipped)) return;
  const int saved_errno = errno;
  madvise(TWI_AT(char, block, skipped), (bytes - skipped) & ~(huge_page - 1),
          TWI_MADV_HUGEPAGE);
  errno = saved_errno;
}
#else
TWI_INLINED void twi_advise_huge_pages(void* block, size_t bytes) {
  (void)block;
  (void)bytes;
}
#endif
