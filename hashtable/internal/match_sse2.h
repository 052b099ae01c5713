// Compares 16 control bytes at once with SSE2.

#pragma once

#include <emmintrin.h>

#include <cstdint>

namespace tickwell::table_internal {

struct Sse2Matcher {
  // Bit i is set if byte i of the 16 aligned `bytes` equals the byte that
  // `pattern` repeats four times.
  [[gnu::always_inline]] static uint32_t Match(const uint8_t* bytes,
                                               uint32_t pattern) {
    const __m128i group =
        _mm_load_si128(reinterpret_cast<const __m128i*>(bytes));
    const __m128i wanted = _mm_set1_epi32(static_cast<int>(pattern));
    return static_cast<uint32_t>(
        _mm_movemask_epi8(_mm_cmpeq_epi8(group, wanted)));
  }
};

}  // namespace tickwell::table_internal
