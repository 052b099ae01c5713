/* Examines 16 words of 16 bits at once with SSE2. */

#pragma once

#include <emmintrin.h>

#include "tickwell/hashtable/internal/c_and_cpp.h"

TWI_INLINED __m128i twi_sse2_load(const void* words) {
  return _mm_loadu_si128(TWI_CAST(const __m128i*, words));
}

/* Packing saturates, so it keeps each word's top bit. */
TWI_INLINED uint32_t twi_sse2_gather(__m128i front, __m128i back) {
  return TWI_CAST(uint32_t, _mm_movemask_epi8(_mm_packs_epi16(front, back)));
}

/* Bit i is set if word i equals the low half of `pattern`, for an even i, or
 * the high half, for an odd one. */
TWI_INLINED uint32_t twi_match(const uint16_t* words, uint32_t pattern) {
  const __m128i wanted = _mm_set1_epi32(TWI_CAST(int, pattern));
  return twi_sse2_gather(_mm_cmpeq_epi16(twi_sse2_load(words), wanted),
                         _mm_cmpeq_epi16(twi_sse2_load(words + 8), wanted));
}

/* Bit i is the top bit of word i. */
TWI_INLINED uint32_t twi_top_bits(const uint16_t* words) {
  return twi_sse2_gather(twi_sse2_load(words), twi_sse2_load(words + 8));
}

TWI_CONSTANT uint16_t twi_sse2_middle_word[31] = {0, 0, 0, 0, 0, 0, 0, 0,
                                                  0, 0, 0, 0, 0, 0, 0, 0xffff};

TWI_INLINED void twi_sse2_merge(uint16_t* words, const uint16_t* mask,
                                __m128i bits) {
  _mm_storeu_si128(TWI_AT(__m128i, words, 0),
                   _mm_or_si128(twi_sse2_load(words),
                                _mm_and_si128(bits, twi_sse2_load(mask))));
}

/* Sets word `index`, which is 0, to its half of `pattern`. All the words are
 * stored, since loading a vector just after storing a part of it stalls. */
TWI_INLINED void twi_store_for_reload(uint16_t* words, size_t index,
                                      uint32_t pattern) {
  const __m128i bits = _mm_set1_epi32(TWI_CAST(int, pattern));
  twi_sse2_merge(words, twi_sse2_middle_word + 15 - index, bits);
  twi_sse2_merge(words + 8, twi_sse2_middle_word + 23 - index, bits);
}
