// Fast 64-bit hashes for tables. They are not cryptographic, and their values
// may change between releases, so do not store them.
//
//   HashBytes(text)
//   HashValues(tag, name_pointer, line)   // Order matters; nothing cancels.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "tickwell/hashtable/internal/mix.h"

namespace tickwell {
namespace table_internal {

// The fractional parts of the golden ratio and of the roots of 3, 7 and 11.
inline constexpr uint64_t kGolden = TWI_GOLDEN;
inline constexpr uint64_t kRoot3 = 0xbb67ae8584caa73b;
inline constexpr uint64_t kRoot7 = 0xa54ff53a5f1d36f1;
inline constexpr uint64_t kRoot11 = 0x510e527fade682d1;

[[gnu::always_inline]] inline uint64_t Fold(uint64_t a, uint64_t b) {
  return twi_fold(a, b);
}

template <typename Word>
[[gnu::always_inline]] inline uint64_t Load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Two words that, with the size, determine a string of at most 16 bytes.
struct ShortString {
  uint64_t front = 0;
  uint64_t back = 0;
};

[[gnu::always_inline]] inline ShortString LoadShort(const char* bytes,
                                                    size_t size) {
  if (size >= 8) {
    return {Load<uint64_t>(bytes), Load<uint64_t>(bytes + size - 8)};
  }
  if (size >= 4) {
    return {Load<uint32_t>(bytes), Load<uint32_t>(bytes + size - 4)};
  }
  if (size == 0) return {};
  return {Load<uint8_t>(bytes) << 8 | Load<uint8_t>(bytes + size / 2),
          Load<uint8_t>(bytes + size - 1)};
}

// The seed enters both factors, so no input zeroes one under every seed.
[[gnu::always_inline]] inline uint64_t Absorb(uint64_t front, uint64_t back,
                                              uint64_t seed, uint64_t state) {
  return Fold(front ^ seed ^ kRoot3, back ^ state);
}

[[gnu::always_inline]] inline uint64_t AbsorbBlock(const char* block,
                                                   uint64_t seed,
                                                   uint64_t state) {
  return Absorb(Load<uint64_t>(block), Load<uint64_t>(block + 8), seed, state);
}

// For more than 16 bytes. Two lanes keep the multiplier busy.
inline uint64_t AbsorbLong(const char* bytes, size_t size, uint64_t seed) {
  const char* const end = bytes + size;
  uint64_t left = seed + kRoot7;
  uint64_t right = seed + kRoot11;
  if (size <= 32) {
    return AbsorbBlock(bytes, seed, left) + AbsorbBlock(end - 16, seed, right);
  }
  for (; end - bytes > 32; bytes += 32) {
    left = AbsorbBlock(bytes, seed, left) + kRoot7;
    right = AbsorbBlock(bytes + 16, seed, right) + kRoot11;
  }
  return AbsorbBlock(end - 32, seed, left) + AbsorbBlock(end - 16, seed, right);
}

// Short strings are compared without a call.
[[gnu::always_inline]] inline bool EqualBytes(std::string_view a,
                                              std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (size > 16) return std::memcmp(a.data(), b.data(), size) == 0;
  const ShortString x = LoadShort(a.data(), size);
  const ShortString y = LoadShort(b.data(), size);
  return ((x.front ^ y.front) | (x.back ^ y.back)) == 0;
}

template <typename T>
concept WordLike = (std::is_integral_v<T> || std::is_enum_v<T> ||
                    std::is_pointer_v<T>)&&sizeof(T) <= sizeof(uint64_t);

__extension__ using Signed128 = __int128;
__extension__ using Unsigned128 = unsigned __int128;

template <typename T>
concept TwoWords = std::is_same_v<T, Signed128> ||
    std::is_same_v<T, Unsigned128> ||
    (std::is_enum_v<T> && sizeof(T) == sizeof(Unsigned128));

template <WordLike T>
[[gnu::always_inline]] inline uint64_t ToWord(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

}  // namespace table_internal

[[gnu::always_inline]] inline uint64_t HashBytes(std::string_view bytes,
                                                 uint64_t seed = 0) noexcept {
  namespace in = table_internal;
  uint64_t state;
  if (bytes.size() <= 16) [[likely]] {
    const in::ShortString words = in::LoadShort(bytes.data(), bytes.size());
    state = in::Absorb(words.front, words.back, seed, seed + in::kRoot7);
  } else {
    state = in::AbsorbLong(bytes.data(), bytes.size(), seed);
  }
  return in::Fold(state ^ bytes.size(), in::kGolden);
}

// Integers, enums, pointers (by address, even `const char*`), std::string and
// std::string_view.
template <typename... Values>
inline uint64_t HashValues(const Values&... values) noexcept {
  namespace in = table_internal;
  uint64_t state = in::kRoot11;
  const auto add = [&state]<typename Value>(const Value& value) {
    if constexpr (in::WordLike<Value>) {
      state = in::Fold(state ^ in::ToWord(value), in::kRoot3);
    } else if constexpr (in::TwoWords<Value>) {
      const auto wide = static_cast<in::Unsigned128>(value);
      state = in::Fold(state ^ static_cast<uint64_t>(wide), in::kRoot3);
      state = in::Fold(state ^ static_cast<uint64_t>(wide >> 64), in::kRoot3);
    } else {
      state = HashBytes(value, state);
    }
  };
  (add(values), ...);
  return in::Fold(state, in::kGolden);
}

}  // namespace tickwell
