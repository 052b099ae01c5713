// SplitUnit is the part of a unit that -gsplit-dwarf leaves in a .dwo file, or
// in the object file itself.
//
// libdw would open that file on its own, but cannot read it if it is an object
// file or is compressed with zstd. Opened here, it is not joined to its
// skeleton, so the addresses of its entries are worked out here too.
#pragma once

#include <absl/functional/function_ref.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "profiler/symbolize/byte_reader.h"
#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/dwarf_file.h"

namespace tickwell {

class SplitUnit {
 public:
  using VisitRange = absl::FunctionRef<void(uint64_t start, uint64_t end)>;

  // Null if no file has the unit that `skeleton` stands for. Keeps the
  // reference to `linked`, which holds the skeleton.
  static std::unique_ptr<SplitUnit> Find(Dwarf_Die skeleton,
                                         const DwarfFile& linked,
                                         Damage& damage);

  SplitUnit(ElfFile file, Dwarf_Die skeleton, const DwarfFile& linked);

  Dwarf_Die die() const { return die_; }

  // Of an entry of this unit. Returns false if they are damaged.
  bool VisitRanges(Dwarf_Die& die, VisitRange visit) const;

 private:
  bool FindUnit(uint64_t id);
  ByteReader ValueOf(const Dwarf_Attribute& attribute) const;
  std::optional<uint64_t> AddressAt(uint64_t index) const;
  bool VisitOldRangeList(uint64_t offset, VisitRange visit) const;
  bool VisitRangeList(ByteReader list, VisitRange visit) const;

  const DwarfFile& linked_;
  ElfFile file_;
  std::unique_ptr<DwarfFile> dwarf_;
  Dwarf_Die die_ = {};
  Dwarf_Half version_ = 0;
  uint8_t address_size_ = 0;
  uint8_t offset_size_ = 0;

  // From the skeleton.
  Dwarf_Addr base_address_ = 0;
  uint64_t addresses_start_ = 0;
  uint64_t old_ranges_start_ = 0;
};

}  // namespace tickwell
