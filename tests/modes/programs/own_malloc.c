/* A program with an allocator built in. */

#include <stddef.h>
#include <stdio.h>
#include <string.h>

static _Alignas(16) char arena[64 << 20];
static size_t used;

void* malloc(size_t bytes) {
  return arena +
         __atomic_fetch_add(&used, (bytes + 31) & -16UL, __ATOMIC_RELAXED);
}

void* calloc(size_t count, size_t size) { return malloc(count * size); }

void* realloc(void* block, size_t bytes) {
  return block != NULL ? memmove(malloc(bytes), block, bytes) : malloc(bytes);
}

void free(void* block) { (void)block; }

int main(void) { return fputs("started\n", stderr) < 0; }
