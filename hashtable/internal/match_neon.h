/* Examines 16 words of 16 bits at once with NEON. match_sse2.h has the
 * contracts. */

#pragma once

#include <arm_neon.h>

#include "tickwell/hashtable/internal/c_and_cpp.h"

/* NEON cannot gather a bit from each lane, so each lane, which is all ones or
 * all zeros, keeps its own bit, and the lanes are added. */
TWI_INLINED uint32_t twi_neon_gather(uint16x8_t front, uint16x8_t back) {
  const uint16x8_t bits = vcombine_u16(vcreate_u16(0x0808040402020101),
                                       vcreate_u16(0x8080404020201010));
  return vaddvq_u16(vandq_u16(vsliq_n_u16(front, back, 8), bits));
}

TWI_INLINED uint32_t twi_match(const uint16_t* words, uint32_t pattern) {
  const uint16x8_t wanted = vreinterpretq_u16_u32(vdupq_n_u32(pattern));
  return twi_neon_gather(vceqq_u16(vld1q_u16(words), wanted),
                         vceqq_u16(vld1q_u16(words + 8), wanted));
}

TWI_INLINED uint32_t twi_top_bits(const uint16_t* words) {
  const uint16x8_t top = vdupq_n_u16(0x8000);
  return twi_neon_gather(vtstq_u16(vld1q_u16(words), top),
                         vtstq_u16(vld1q_u16(words + 8), top));
}

TWI_INLINED void twi_store_for_reload(uint16_t* words, size_t index,
                                      uint32_t pattern) {
  words[index] = TWI_CAST(uint16_t, pattern >> (16 * index & 31));
}
