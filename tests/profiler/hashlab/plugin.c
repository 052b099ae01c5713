#include <stddef.h>
#include <stdint.h>

uint64_t length_only(const void* key, size_t size) {
  (void)key;
  return size;
}

uint64_t good_28_bits(const void* key, size_t size) {
  uint64_t hash = 0;
  for (size_t i = 0; i < size + 2; ++i) {
    hash ^= i < size ? ((const uint8_t*)key)[i] : 0;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  }
  return hash >> 36;
}
