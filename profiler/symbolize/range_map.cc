#include "profiler/symbolize/range_map.h"

#include <algorithm>

namespace tickwell {

RangeMap::RangeMap(std::vector<AddressRange> ranges) {
  const auto yields = [](const AddressRange& a, const AddressRange& b) {
    return a.YieldsTo(b);
  };
  if (!std::is_sorted(ranges.begin(), ranges.end(), yields)) {
    std::sort(ranges.begin(), ranges.end(), yields);
  }

  std::vector<AddressRange> open;  // The one that wins is last.
  const auto close_until = [&](uint64_t address) {
    while (!open.empty() && open.back().end <= address) {
      const uint64_t end = open.back().end;
      while (!open.empty() && open.back().end <= end) open.pop_back();
      StartPiece(end, open.empty() ? kGap : open.back().value);
    }
  };
  for (const AddressRange& range : ranges) {
    if (range.start >= range.end) continue;
    close_until(range.start);
    open.push_back(range);
    StartPiece(range.start, range.value);
  }
  close_until(UINT64_MAX);
}

void RangeMap::StartPiece(uint64_t start, uint64_t value) {
  if (!pieces_.empty() && pieces_.back().address == start) pieces_.pop_back();
  pieces_.push_back({start, value});
}

std::optional<uint64_t> RangeMap::Find(uint64_t address) const {
  if (pieces_.empty()) return std::nullopt;
  const Piece* piece = LastRowUpTo(address, pieces_.data(), pieces_.size());
  if (piece->address > address || piece->value == kGap) return std::nullopt;
  return piece->value;
}

}  // namespace tickwell
