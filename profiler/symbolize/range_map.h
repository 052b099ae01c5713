// RangeMap finds, by bisection, the innermost of the ranges that hold an
// address. The ranges may nest and overlap in any way.

#pragma once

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

class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(std::vector<AddressRange> ranges);

  std::optional<uint64_t> Find(uint64_t address) const;

 private:
  static constexpr uint64_t kGap = UINT64_MAX;  // No range may have this value.

  void StartPiece(uint64_t start, uint64_t value);

  // Each piece lasts until the next one starts.
  std::vector<uint64_t> starts_;
  std::vector<uint64_t> values_;
};

}  // namespace tickwell
