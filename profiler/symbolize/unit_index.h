// UnitIndex finds the compilation unit that covers an address, from
// .debug_aranges and, for units that it omits, from their own ranges.
//
// It sorts them once and bisects. If that index cannot be allocated, it scans
// the same ranges for each address, and so gives the same answers.

#pragma once

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/dwarf_file.h"
#include "profiler/symbolize/range_map.h"

namespace tickwell {

class UnitIndex {
 public:
  // Keeps the references.
  UnitIndex(const DwarfFile& dwarf, bool force_linear_scan, Damage& damage);

  // The offset of the unit's header in .debug_info.
  std::optional<uint64_t> Find(uint64_t address) const;

 private:
  using Visitor = absl::FunctionRef<void(const AddressRange&)>;

  void VisitListedRanges(Visitor visit) const;
  void VisitOmittedUnits(Visitor visit) const;
  void VisitRanges(Visitor visit) const;

  const DwarfFile& dwarf_;
  Damage& damage_;
  std::optional<RangeMap> index_;
};

}  // namespace tickwell
