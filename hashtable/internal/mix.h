/* The mixing of a hash with a table's salt, and the choice of salts. */

#pragma once

#include "tickwell/hashtable/internal/c_and_cpp.h"

/* The fractional part of the golden ratio. */
#define TWI_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

/* Both halves of the product, so that high input bits reach low output bits. */
TWI_INLINED uint64_t twi_fold(uint64_t a, uint64_t b) {
  __extension__ typedef unsigned __int128 wide;
  const wide product = TWI_CAST(wide, a) * b;
  return TWI_CAST(uint64_t, product) ^ TWI_CAST(uint64_t, product >> 64);
}

TWI_INLINED uint64_t twi_mix(uint64_t hash, uint64_t salt) {
  return twi_fold(hash ^ salt, TWI_GOLDEN);
}

/* Never 0, which stands for a salt not yet chosen. */
TWI_FUNCTION uint32_t twi_spread_salt(uint64_t seed) {
  return TWI_CAST(uint32_t, twi_mix(twi_mix(seed, TWI_GOLDEN), 0)) | 1;
}

/* Differs between tables by a count, and between runs by address
 * randomisation. */
TWI_FUNCTION uint32_t twi_new_salt(void) {
  static uint64_t count = 0;
  return twi_spread_salt(twi_mix(TWI_ADDRESS(&count), 0) +
                         __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED));
}
