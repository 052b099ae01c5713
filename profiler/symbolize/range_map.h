// RangeMap finds, by bisection, the innermost of the ranges that hold an
// address. The ranges may nest and overlap in any way.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

namespace tickwell {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;  // Exclusive.
  uint64_t value = 0;

  bool Contains(uint64_t address) const {
    return address >= start && address < end;
  }
  // Where two overlap, the later start wins, then the earlier end, then the
  // greater value.
  bool YieldsTo(const AddressRange& other) const {
    return std::tie(start, other.end, value) <
           std::tie(other.start, end, other.value);
  }
};

// The last of `count` sorted rows that starts at or before `address`, or else
// the first. It has no branch to mispredict, which std::upper_bound has.
template <typename Row>
const Row* LastRowUpTo(uint64_t address, const Row* rows, size_t count) {
  while (count > 1) {
    const size_t half = count / 2;
    rows = rows[half].address <= address ? rows + half : rows;
    count -= half;
  }
  return rows;
}

class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(std::vector<AddressRange> ranges);

  std::optional<uint64_t> Find(uint64_t address) const;

 private:
  static constexpr uint64_t kGap = UINT64_MAX;  // No range may have this value.

  void StartPiece(uint64_t start, uint64_t value);

  // It lasts until the next one starts.
  struct Piece {
    uint64_t address;
    uint64_t value;
  };
  std::vector<Piece> pieces_;
};

}  // namespace tickwell
