#include "profiler/symbolize/unit_index.h"

#include <new>
#include <vector>

#include "profiler/symbolize/byte_reader.h"

namespace tickwell {
namespace {

// Units that compiled the same inline function may all claim the copy that the
// linker kept, which is the first one's. So an earlier unit ranks higher. The
// function is its own inverse.
uint64_t RankOfUnit(uint64_t offset) { return INT64_MAX - offset; }

// One unit's part of .debug_aranges.
struct RangeSet {
  uint64_t unit = 0;
  size_t address_size = 0;
  std::string_view pairs;
};

// Gives nothing at the end, and at damage, which also fails `section`.
std::optional<RangeSet> NextRangeSet(ByteReader& section, uint64_t info_size) {
  if (section.empty()) return std::nullopt;
  const char* const begin = section.rest().data();
  size_t offset_size = 0;
  ByteReader table = section.TakeDwarfTable(&offset_size);
  const auto version = table.Read<uint16_t>();
  RangeSet set;
  set.unit = table.ReadWord(offset_size);
  set.address_size = table.Read<uint8_t>();
  const auto segment_size = table.Read<uint8_t>();
  if (!table.ok() || version != 2 || set.unit >= info_size ||
      segment_size != 0 || (set.address_size != 4 && set.address_size != 8)) {
    section.SetFailed();
    return std::nullopt;
  }
  const size_t header_size = table.rest().data() - begin;
  table.Take(-header_size % (2 * set.address_size));
  set.pairs = table.rest();
  return set;
}

}  // namespace

UnitIndex::UnitIndex(const DwarfFile& dwarf, bool force_linear_scan,
                     Damage& damage)
    : dwarf_(dwarf), damage_(damage) {
  if (force_linear_scan) return;
  try {
    std::vector<AddressRange> ranges;
    VisitRanges([&](const AddressRange& range) { ranges.push_back(range); });
    index_.emplace(std::move(ranges));
  } catch (const std::bad_alloc&) {
    index_.reset();
  }
}

std::optional<uint64_t> UnitIndex::Find(uint64_t address) const {
  if (index_) {
    const std::optional<uint64_t> rank = index_->Find(address);
    return rank ? std::optional(RankOfUnit(*rank)) : std::nullopt;
  }
  std::optional<AddressRange> best;
  VisitRanges([&](const AddressRange& range) {
    if (!range.Contains(address)) return;
    if (!best || best->YieldsTo(range)) best = range;
  });
  return best ? std::optional(RankOfUnit(best->value)) : std::nullopt;
}

void UnitIndex::VisitRanges(Visitor visit) const {
  const auto visit_if_live = [&](const AddressRange& range) {
    if (dwarf_.file().IsCode(range.start)) visit(range);
  };
  VisitListedRanges(visit_if_live);
  VisitOmittedUnits(visit_if_live);
}

void UnitIndex::VisitListedRanges(Visitor visit) const {
  const uint64_t info_size = dwarf_.Section(".debug_info").size();
  const std::string_view bytes = dwarf_.Section(".debug_aranges");
  ByteReader section(bytes);
  size_t offset = 0;
  while (const auto set = NextRangeSet(section, info_size)) {
    for (ByteReader pairs(set->pairs); !pairs.empty();) {
      const uint64_t start = pairs.ReadWord(set->address_size);
      const uint64_t size = pairs.ReadWord(set->address_size);
      visit({start, start + size, RankOfUnit(set->unit)});
    }
    offset = bytes.size() - section.rest().size();
  }
  if (!section.ok()) {
    damage_.Note(dwarf_.file().path(), "damaged: .debug_aranges at byte {}",
                 offset);
  }
}

// Linkers write sets in the order of their units, so one pass over both finds
// the omitted ones. A set that is out of order only makes its unit count twice.
void UnitIndex::VisitOmittedUnits(Visitor visit) const {
  const uint64_t info_size = dwarf_.Section(".debug_info").size();
  ByteReader section(dwarf_.Section(".debug_aranges"));
  std::optional<RangeSet> set = NextRangeSet(section, info_size);
  for (Dwarf_Off unit = 0, next = 0; unit < info_size; unit = next) {
    size_t header_size = 0;
    bool is_intact = dwarf_nextcu(dwarf_.dwarf(), unit, &next, &header_size,
                                  nullptr, nullptr, nullptr) == 0 &&
                     next > unit && next <= info_size;
    while (set && set->unit < unit) set = NextRangeSet(section, info_size);
    if (is_intact && set && set->unit == unit) continue;

    Dwarf_Die die;
    is_intact = is_intact && dwarf_offdie(dwarf_.dwarf(), unit + header_size,
                                          &die) != nullptr;
    ptrdiff_t cursor = is_intact ? 0 : -1;
    Dwarf_Addr base = 0;
    AddressRange range = {.value = RankOfUnit(unit)};
    while (is_intact && (cursor = dwarf_ranges(&die, cursor, &base,
                                               &range.start, &range.end)) > 0) {
      visit(range);
    }
    if (cursor < 0) {
      damage_.Note(dwarf_.file().path(), "damaged: .debug_info at byte {}",
                   unit);
    }
    if (!is_intact) return;
  }
}

}  // namespace tickwell
