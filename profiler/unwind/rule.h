// A Rule says, in 32 bits, how to get from a frame to its caller.
//
// The CFA is the caller's stack pointer. For the two plain kinds:
//
//   CFA            = (sp or fp) + 8 * cfa_words
//   return address = word at CFA - 8 * return_slot       (0: the link register)
//   caller's fp    = word at CFA - 8 * (return_slot + fp_gap)    (0: unchanged)
//
//   bit 31        16 15          7 6      3 2    0
//       | cfa_words | return_slot | fp_gap | kind |

#pragma once

#include <cstdint>

namespace tickwell::unwind {

class Rule {
 public:
  enum Kind : uint32_t {
    kUnknown,  // Not looked up yet, or the lookup failed.
    kRoot,
    kFromSp,
    kFromFp,
    kSignalFrame,
    kComplex,  // Needs the FDE itself, and perhaps other registers.
    kNoInformation,
    kNotCode,
  };

  constexpr Rule() = default;
  constexpr explicit Rule(uint32_t bits) : bits_(bits) {}

  // kComplex if a number does not fit.
  static constexpr Rule Plain(Kind base, int64_t cfa_words, int64_t return_slot,
                              int64_t fp_gap) {
    if (cfa_words >> 16 != 0 || return_slot >> 9 != 0 || fp_gap >> 4 != 0) {
      return Rule(kComplex);
    }
    return Rule(base | fp_gap << 3 | return_slot << 7 | cfa_words << 16);
  }

  constexpr uint32_t bits() const { return bits_; }
  constexpr Kind kind() const { return static_cast<Kind>(bits_ & 7); }
  constexpr bool is_plain() const { return (bits_ & 6) == kFromSp; }
  constexpr uintptr_t cfa_offset() const { return (bits_ >> 16) * 8; }
  constexpr uintptr_t return_offset() const { return (bits_ >> 7 & 511) * 8; }
  constexpr uintptr_t fp_gap_bytes() const { return bits_ & (15 << 3); }

  bool operator==(const Rule&) const = default;

 private:
  uint32_t bits_ = kUnknown;
};

inline constexpr Rule kFramePointerRule = Rule::Plain(Rule::kFromFp, 2, 1, 1);

}  // namespace tickwell::unwind
