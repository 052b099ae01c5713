/* Examines 16 words of 16 bits as four of 64. match_sse2.h has the
 * contracts. */

#pragma once

#include "tickwell/hashtable/internal/c_and_cpp.h"

TWI_INLINED uint64_t twi_four_words(const uint16_t* words) {
  uint64_t four = words[3];
  four = four << 16 | words[2];
  four = four << 16 | words[1];
  return four << 16 | words[0];
}

/* The product lines the four top bits up in its own top four. */
TWI_INLINED uint32_t twi_four_top_bits(uint64_t four) {
  return TWI_CAST(uint32_t,
                  (four & 0x8000800080008000) * 0x0000200040008001 >> 60);
}

TWI_FUNCTION uint32_t twi_match(const uint16_t* words, uint32_t pattern) {
  const uint64_t wanted = pattern * UINT64_C(0x100000001);
  const uint64_t low = 0x7fff7fff7fff7fff;
  uint32_t mask = 0;
  for (int i = 0; i < 16; i += 4) {
    const uint64_t differs = twi_four_words(words + i) ^ wanted;
    /* Sets the top bit of each zero word. No carry crosses between words. */
    mask |= twi_four_top_bits(~(((differs & low) + low) | differs)) << i;
  }
  return mask;
}

TWI_FUNCTION uint32_t twi_top_bits(const uint16_t* words) {
  uint32_t mask = 0;
  for (int i = 0; i < 16; i += 4) {
    mask |= twi_four_top_bits(twi_four_words(words + i)) << i;
  }
  return mask;
}

TWI_INLINED void twi_store_for_reload(uint16_t* words, size_t index,
                                      uint32_t pattern) {
  words[index] = TWI_CAST(uint16_t, pattern >> (16 * index & 31));
}
