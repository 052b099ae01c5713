#include <stdint.h>

static _Thread_local volatile uint64_t own[64];

uint64_t plugin_work(uint64_t seed) {
  for (int i = 0; i < 64; ++i) own[i] = seed;
  for (int i = 0; i < 20000; ++i) seed = own[i % 64] += seed * 3 + 1;
  return seed;
}
