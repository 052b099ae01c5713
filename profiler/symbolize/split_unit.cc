#include "profiler/symbolize/split_unit.h"

#include <dwarf.h>

#include <string>
#include <utility>
#include <vector>

#include "profiler/symbolize/debug_file.h"

namespace tickwell {
namespace {

// DWARF 4 has these attributes as extensions, under other numbers.
Dwarf_Attribute* EitherAttribute(Dwarf_Die& die, unsigned name,
                                 unsigned old_name, Dwarf_Attribute& found) {
  return dwarf_attr(&die, dwarf_hasattr(&die, name) ? name : old_name, &found);
}

// Where the compiler wrote it, and then beside the binary.
std::vector<std::string> SplitFilePaths(Dwarf_Die skeleton,
                                        const std::string& binary) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(
      EitherAttribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, attribute));
  if (text == nullptr) return {};
  const std::string name = text;
  const std::string folder = RealFolderOf(binary);
  std::vector<std::string> paths;
  const char* build_folder =
      dwarf_formstring(dwarf_attr(&skeleton, DW_AT_comp_dir, &attribute));
  if (name.starts_with('/')) {
    paths.push_back(name);
  } else if (build_folder != nullptr) {
    paths.push_back(fmt::format("{}{}/{}", *build_folder == '/' ? "" : folder,
                                build_folder, name));
  }
  paths.push_back(folder + name);
  paths.push_back(folder + name.substr(name.rfind('/') + 1));
  return paths;
}

}  // namespace

std::unique_ptr<SplitUnit> SplitUnit::Find(Dwarf_Die skeleton,
                                           const DwarfFile& linked,
                                           Damage& damage) {
  uint64_t id = 0;
  dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr,
                nullptr);
  std::string refused;
  for (const std::string& path :
       SplitFilePaths(skeleton, linked.file().path())) {
    Result<ElfFile> file = ElfFile::Open(path);
    if (!file) continue;
    auto unit = std::make_unique<SplitUnit>(std::move(*file), skeleton, linked);
    if (unit->FindUnit(id)) return unit;
    refused = path;
  }
  if (refused.empty()) {
    damage.Note(linked.file().path(),
                "a .dwo file is missing, and with it inlined frames");
  } else {
    damage.Note(
        linked.file().path(),
        "inlined frames are missing ({}: from another build, or damaged)",
        refused);
  }
  return nullptr;
}

SplitUnit::SplitUnit(ElfFile file, Dwarf_Die skeleton, const DwarfFile& linked)
    : linked_(linked), file_(std::move(file)) {
  Dwarf_Attribute attribute;
  dwarf_formaddr(dwarf_attr(&skeleton, DW_AT_low_pc, &attribute),
                 &base_address_);
  dwarf_formudata(EitherAttribute(skeleton, DW_AT_addr_base,
                                  DW_AT_GNU_addr_base, attribute),
                  &addresses_start_);
  dwarf_formudata(dwarf_attr(&skeleton, DW_AT_GNU_ranges_base, &attribute),
                  &old_ranges_start_);
}

bool SplitUnit::FindUnit(uint64_t id) {
  Damage ignored;
  dwarf_ = DwarfFile::OpenSplit(file_, ignored);
  if (!dwarf_) return false;
  uint8_t type = 0;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf_->dwarf(), unit, &unit, nullptr, &type, nullptr,
                       nullptr) == 0;) {
    uint64_t found_id = 0;
    if (type == DW_UT_split_compile &&
        dwarf_cu_info(unit, &version_, nullptr, &die_, nullptr, &found_id,
                      &address_size_, &offset_size_) == 0 &&
        found_id == id) {
      return true;
    }
  }
  return false;
}

ByteReader SplitUnit::ValueOf(const Dwarf_Attribute& attribute) const {
  const std::string_view info = dwarf_->Section(".debug_info");
  return ByteReader(
      info, reinterpret_cast<const char*>(attribute.valp) - info.data());
}

std::optional<uint64_t> SplitUnit::AddressAt(uint64_t index) const {
  ByteReader table(linked_.Section(".debug_addr"),
                   addresses_start_ + index * address_size_);
  const uint64_t address = table.ReadWord(address_size_);
  return table.ok() ? std::optional(address) : std::nullopt;
}

bool SplitUnit::VisitRanges(Dwarf_Die& die, VisitRange visit) const {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&die, DW_AT_ranges, &attribute) == nullptr) {
    Dwarf_Word index = 0;
    Dwarf_Word size = 0;
    if (dwarf_formudata(dwarf_attr(&die, DW_AT_high_pc, &attribute), &size) !=
        0)
      return true;
    if (dwarf_formudata(dwarf_attr(&die, DW_AT_low_pc, &attribute), &index) !=
        0)
      return false;
    const std::optional<uint64_t> start = AddressAt(index);
    if (start) visit(*start, *start + size);
    return start.has_value();
  }

  ByteReader value = ValueOf(attribute);
  if (version_ < 5)
    return VisitOldRangeList(value.ReadWord(offset_size_), visit);
  const std::string_view lists = dwarf_->Section(".debug_rnglists");
  if (attribute.form != DW_FORM_rnglistx) {
    return VisitRangeList(ByteReader(lists, value.ReadWord(offset_size_)),
                          visit);
  }
  const size_t header_size = offset_size_ == 8 ? 20 : 12;
  ByteReader offsets(lists, header_size + value.ReadUleb() * offset_size_);
  const uint64_t offset = offsets.ReadWord(offset_size_);
  return offsets.ok() &&
         VisitRangeList(ByteReader(lists, header_size + offset), visit);
}

// These stay in the linked file.
bool SplitUnit::VisitOldRangeList(uint64_t offset, VisitRange visit) const {
  const uint64_t sets_base = address_size_ == 4 ? UINT32_MAX : UINT64_MAX;
  ByteReader list(linked_.Section(".debug_ranges"), old_ranges_start_ + offset);
  for (uint64_t base = base_address_;;) {
    const uint64_t start = list.ReadWord(address_size_);
    const uint64_t end = list.ReadWord(address_size_);
    if (!list.ok() || (start == 0 && end == 0)) return list.ok();
    if (start == sets_base) {
      base = end;
    } else {
      visit(base + start, base + end);
    }
  }
}

// A split unit has no relocations, so no entry holds an address itself.
bool SplitUnit::VisitRangeList(ByteReader list, VisitRange visit) const {
  const auto address = [&] {
    const std::optional<uint64_t> found = AddressAt(list.ReadUleb());
    if (!found) list.SetFailed();
    return found.value_or(0);
  };
  for (uint64_t base = base_address_;;) {
    uint64_t start = 0;
    uint64_t end = 0;
    switch (list.Read<uint8_t>()) {
      case DW_RLE_end_of_list:
        return list.ok();
      case DW_RLE_base_addressx:
        base = address();
        continue;
      case DW_RLE_startx_endx:
        start = address();
        end = address();
        break;
      case DW_RLE_startx_length:
        start = address();
        end = start + list.ReadUleb();
        break;
      case DW_RLE_offset_pair:
        start = base + list.ReadUleb();
        end = base + list.ReadUleb();
        break;
      default:
        return false;
    }
    if (list.ok()) visit(start, end);
  }
}

}  // namespace tickwell
