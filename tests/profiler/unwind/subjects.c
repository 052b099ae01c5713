#include "tests/profiler/unwind/subjects.h"

#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#define FRAME_POINTER OWN_FRAME
#else
#define OWN_FRAME __attribute__((noipa))
#define FRAME_POINTER __attribute__((noipa, optimize("no-omit-frame-pointer")))
#endif

// Keeps a value alive, and the call before it from being a tail call.
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

OWN_FRAME static void Small(int depth, uint64_t seed, Callback* leaf) {
  DescendVaried(depth, seed, leaf);
  KEEP(0);
}

OWN_FRAME static void ManyRegisters(int depth, uint64_t seed, Callback* leaf) {
  uint64_t a = seed * 3, b = seed * 5, c = seed * 7, d = seed * 9;
  __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
  DescendVaried(depth, seed, leaf);
  __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(seed), "r"(leaf));
}

#define WITH_LOCALS(name, bytes)                                         \
  OWN_FRAME static void name(int depth, uint64_t seed, Callback* leaf) { \
    char locals[bytes];                                                  \
    KEEP(locals);                                                        \
    DescendVaried(depth, seed, leaf);                                    \
    KEEP(locals);                                                        \
  }
WITH_LOCALS(TooLargeToCache, 20000)
WITH_LOCALS(Medium, 300)

OWN_FRAME static void Alloca(int depth, uint64_t seed, Callback* leaf) {
  char* locals = alloca(seed % 500 + 1);
  KEEP(locals);
  DescendVaried(depth, seed, leaf);
  KEEP(locals);
}

// On x86-64 its frame is described by DWARF expressions.
OWN_FRAME static void Realigned(int depth, uint64_t seed, Callback* leaf) {
  _Alignas(64) char aligned[64];
  char variable[seed % 100 + 1];
  KEEP(aligned);
  KEEP(variable);
  DescendVaried(depth, seed, leaf);
  KEEP(aligned);
}

void DescendVaried(int depth, uint64_t seed, Callback* leaf) {
  static void (*const kShapes[])(int, uint64_t, Callback*) = {
      Small, ManyRegisters, TooLargeToCache, Medium, Alloca, Realigned};
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  if (depth == 0) {
    leaf();
  } else {
    kShapes[(seed >> 33) % 6](depth - 1, seed, leaf);
  }
}

OWN_FRAME void Recurse(int depth, Callback* leaf) {
  if (depth == 1) {
    leaf();
  } else {
    Recurse(depth - 1, leaf);
  }
  KEEP(0);
}

static int CompareAfterClock(const void* a, const void* b) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return *(const int*)a - *(const int*)b;
}

void UseLibraries(void) {
  int numbers[] = {5, 3, 8, 1, 9, 2};
  qsort(numbers, 6, sizeof(int), CompareAfterClock);
  char text[32];
  volatile size_t size = sizeof(numbers);
  KEEP(__builtin___memcpy_chk(text, numbers, size, sizeof(text)));
  KEEP(snprintf(text, sizeof(text), "%d %g", numbers[0], numbers[1] / 3.0));
}

FRAME_POINTER void ReadWithFramePointers(int depth, int fd) {
  char locals[1000];
  // Leaves return addresses where the next frame's locals will lie.
  Recurse(20, UseLibraries);
  if (depth == 0) {
    KEEP(read(fd, locals, 1));
  } else {
    ReadWithFramePointers(depth - 1, fd);
  }
  KEEP(locals);
}

FRAME_POINTER void ReadAfterAlloca(int bytes, int fd) {
  char* locals = alloca(bytes);
  for (int i = 0; i < bytes; ++i) locals[i] = 0;
  KEEP(read(fd, locals, 1));
  KEEP(locals);
}
