// Compares 16 control bytes at once with NEON.

#pragma once

#include <arm_neon.h>

#include <cstdint>

namespace tickwell::table_internal {

struct NeonMatcher {
  // As Sse2Matcher::Match. NEON cannot gather a bit from each lane, so each
  // lane keeps its own bit, the halves are interleaved, and the pairs added.
  [[gnu::always_inline]] static uint32_t Match(const uint8_t* bytes,
                                               uint32_t pattern) {
    const uint8x16_t equal =
        vceqq_u8(vld1q_u8(bytes), vreinterpretq_u8_u32(vdupq_n_u32(pattern)));
    const uint8x16_t bits =
        vandq_u8(equal, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
    const uint8x16_t pairs = vzip1q_u8(bits, vextq_u8(bits, bits, 8));
    return vaddvq_u16(vreinterpretq_u16_u8(pairs));
  }
};

}  // namespace tickwell::table_internal
