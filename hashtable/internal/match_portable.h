// Compares 16 control bytes as two 64-bit words.

#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace tickwell::table_internal {

struct PortableMatcher {
  // As Sse2Matcher::Match.
  static uint32_t Match(const uint8_t* bytes, uint32_t pattern) {
    const uint64_t wanted = uint64_t{pattern} << 32 | pattern;
    return MatchWord(bytes, wanted) | MatchWord(bytes + 8, wanted) << 8;
  }

 private:
  static uint32_t MatchWord(const uint8_t* bytes, uint64_t wanted) {
    uint64_t word;
    std::memcpy(&word, bytes, sizeof word);
    if constexpr (std::endian::native == std::endian::big) {
      word = __builtin_bswap64(word);
    }
    word ^= wanted;
    // Sets the top bit of each zero byte. No carry crosses between bytes.
    constexpr uint64_t kLowSeven = 0x7f7f7f7f7f7f7f7f;
    const uint64_t zeros =
        ~(((word & kLowSeven) + kLowSeven) | word | kLowSeven);
    // The product lines those eight bits up in its top byte.
    return static_cast<uint32_t>((zeros >> 7) * 0x0102040810204080 >> 56);
  }
};

}  // namespace tickwell::table_internal
