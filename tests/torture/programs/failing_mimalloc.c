/* Stands in for mimalloc, and fails at random once it is told how often. */

#include <stdint.h>
#include <stdlib.h>

int failing_one_in = 0;
static uint64_t calls = 0;

void* mi_malloc_aligned(size_t bytes, size_t alignment) {
  const int one_in = __atomic_load_n(&failing_one_in, __ATOMIC_RELAXED);
  const uint64_t call = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
  const uint64_t mixed = (call * call + call) * 0x9e3779b97f4a7c15 >> 32;
  if (one_in != 0 && mixed % one_in == 0) return NULL;
  return aligned_alloc(alignment,
                       (bytes + alignment - 1) / alignment * alignment);
}

void mi_free(void* block) { free(block); }
