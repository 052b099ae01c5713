#include <stddef.h>
#include <stdint.h>

uint64_t length_only(const void* key, size_t size) {
  (void)key;
  return size;
}
