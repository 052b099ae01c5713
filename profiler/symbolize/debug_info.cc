#include "profiler/symbolize/debug_info.h"

#include <dwarf.h>

#include "profiler/symbolize/debug_file.h"
#include "profiler/symbolize/demangle.h"

namespace tickwell {
namespace {

uint32_t NumberOrZero(Dwarf_Attribute* attribute) {
  Dwarf_Word number = 0;
  return dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

std::string_view TextOf(Dwarf_Attribute* attribute) {
  const char* text = dwarf_formstring(attribute);
  return text == nullptr ? "" : text;
}

// libdw looks for DWARF 5's references to a shared file in the wrong file. It
// is right about the extension that they replace, which is stored alike.
bool FollowReference(Dwarf_Die& die, unsigned name, Dwarf_Die& target) {
  Dwarf_Attribute reference;
  if (dwarf_attr(&die, name, &reference) == nullptr) return false;
  if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8)
    reference.form = DW_FORM_GNU_ref_alt;
  return dwarf_formref_die(&reference, &target) != nullptr;
}

// From the entry, or from those that it is a copy or the definition of.
Dwarf_Attribute* FindInherited(Dwarf_Die die, unsigned name,
                               Dwarf_Attribute& found) {
  constexpr int kMaxReferences = 16;
  for (int step = 0; step < kMaxReferences; ++step) {
    if (dwarf_attr(&die, name, &found) != nullptr) return &found;
    Dwarf_Die next;
    if (!FollowReference(die, DW_AT_abstract_origin, next) &&
        !FollowReference(die, DW_AT_specification, next))
      break;
    die = next;
  }
  return nullptr;
}

}  // namespace

DebugInfo::DebugInfo(std::unique_ptr<DwarfFile> dwarf,
                     const SymbolizerOptions& options, Damage& damage)
    : damage_(damage),
      shared_file_(FindSharedDebugFile(dwarf->file(), dwarf->dwarf(),
                                       options.debug_folder, damage)),
      shared_dwarf_(shared_file_ ? DwarfFile::Open(*shared_file_, damage)
                                 : nullptr),
      dwarf_(std::move(dwarf)),
      unit_index_(*dwarf_, options.force_linear_scan, damage) {
  // Left without one, libdw would open the shared file whatever its build id.
  // An empty one makes references into it fail instead.
  if (!shared_dwarf_) shared_dwarf_ = DwarfFile::Empty(dwarf_->file());
  dwarf_setalt(dwarf_->dwarf(), shared_dwarf_->dwarf());
}

void DebugInfo::Lookup(uint64_t address, std::vector<SourceFrame>& frames) {
  const std::optional<uint64_t> offset = unit_index_.Find(address);
  if (!offset) return;
  std::unique_ptr<Unit>& slot = units_[*offset];
  if (!slot) slot = ReadUnit(*offset);
  Unit& unit = *slot;

  std::string_view file;
  uint32_t line = 0;
  if (const auto* row = unit.lines ? unit.lines->Find(address) : nullptr) {
    file = unit.lines->Path(row->file);
    line = row->line;
  }
  Scope* scope = unit.scopes.Find(address);
  if (scope == nullptr) frames.push_back({.file = file, .line = line});
  for (; scope != nullptr; scope = unit.scopes.CallerOf(*scope)) {
    const ScopeDescription& described = Describe(*scope, unit);
    const Definition& function = described.function;
    frames.push_back({function.name, file, line, function.file, function.line});
    file = described.call_file;
    line = described.call_line;
  }
}

std::unique_ptr<DebugInfo::Unit> DebugInfo::ReadUnit(uint64_t offset) {
  auto unit = std::make_unique<Unit>();
  const std::string& path = dwarf_->file().path();
  Dwarf_Off next = 0;
  size_t header_size = 0;
  Dwarf_Die die;
  uint8_t type = 0;
  if (dwarf_nextcu(dwarf_->dwarf(), offset, &next, &header_size, nullptr,
                   nullptr, nullptr) != 0 ||
      dwarf_offdie(dwarf_->dwarf(), offset + header_size, &die) == nullptr ||
      dwarf_cu_info(die.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr,
                    nullptr) != 0) {
    damage_.Note(path, "damaged: the unit of .debug_info at byte {}", offset);
    return unit;
  }
  unit->lines = LinesOf(die);
  if (type == DW_UT_skeleton) {
    unit->split = SplitUnit::Find(die, *dwarf_, damage_);
    if (!unit->split) return unit;
    die = unit->split->die();
  }
  unit->scopes = ScopeTree(die, unit->split.get(), dwarf_->file(), damage_);
  return unit;
}

const DebugInfo::ScopeDescription& DebugInfo::Describe(Scope& scope,
                                                       const Unit& unit) {
  if (scope.description != Scope::kNone) {
    return descriptions_[scope.description];
  }
  ScopeDescription described;
  Dwarf_Attribute attribute;
  Dwarf_Die origin;
  if (scope.caller == Scope::kNone) {
    described.function = DefinitionOf(scope.die, unit);
  } else {
    described.call_file =
        FileOf(dwarf_attr(&scope.die, DW_AT_call_file, &attribute), unit);
    described.call_line =
        NumberOrZero(dwarf_attr(&scope.die, DW_AT_call_line, &attribute));
    if (FollowReference(scope.die, DW_AT_abstract_origin, origin)) {
      const auto [known, is_new] =
          definitions_.try_emplace(reinterpret_cast<uintptr_t>(origin.addr));
      if (is_new) known->second = DefinitionOf(origin, unit);
      described.function = known->second;
    }
  }
  scope.description = descriptions_.size();
  return descriptions_.emplace_back(described);
}

DebugInfo::Definition DebugInfo::DefinitionOf(Dwarf_Die& die,
                                              const Unit& unit) {
  Dwarf_Attribute attribute;
  const auto inherited = [&](unsigned name) {
    return FindInherited(die, name, attribute);
  };
  std::string_view symbol = TextOf(inherited(DW_AT_linkage_name));
  if (symbol.empty()) symbol = TextOf(inherited(DW_AT_MIPS_linkage_name));
  return {.name = names_.Keep(symbol.empty()
                                  ? std::string(TextOf(inherited(DW_AT_name)))
                                  : Demangle(symbol)),
          .file = FileOf(inherited(DW_AT_decl_file), unit),
          .line = NumberOrZero(inherited(DW_AT_decl_line))};
}

// A file's number belongs to the unit that holds the attribute, which after
// link-time optimisation or dwz is not always the one that holds the code.
std::string_view DebugInfo::FileOf(Dwarf_Attribute* attribute,
                                   const Unit& unit) {
  Dwarf_Die owner;
  uint8_t type = 0;
  if (attribute == nullptr ||
      dwarf_cu_info(attribute->cu, nullptr, &type, &owner, nullptr, nullptr,
                    nullptr, nullptr) != 0) {
    return {};
  }
  LineTable* lines = type == DW_UT_split_compile ? unit.lines : LinesOf(owner);
  return lines == nullptr ? "" : lines->Path(NumberOrZero(attribute));
}

LineTable* DebugInfo::LinesOf(Dwarf_Die& unit) {
  const auto [slot, is_new] =
      line_tables_.try_emplace(reinterpret_cast<uintptr_t>(unit.addr));
  if (!is_new) return slot->second.get();
  Dwarf_Attribute attribute;
  Dwarf_Word offset = 0;
  if (dwarf_attr(&unit, DW_AT_stmt_list, &attribute) == nullptr) return nullptr;
  if (dwarf_formudata(&attribute, &offset) != 0) {
    damage_.Note(dwarf_->file().path(), "damaged: .debug_line is incomplete");
    return nullptr;
  }
  const bool is_shared = dwarf_cu_getdwarf(unit.cu) == shared_dwarf_->dwarf();
  slot->second = std::make_unique<LineTable>(
      is_shared ? *shared_dwarf_ : *dwarf_, offset,
      TextOf(dwarf_attr(&unit, DW_AT_comp_dir, &attribute)), damage_);
  return slot->second.get();
}

}  // namespace tickwell
