// DebugInfo gives an address's file, line and inlined frames from DWARF. Each
// unit is indexed when an address first falls into it.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/dwarf_file.h"
#include "profiler/symbolize/line_table.h"
#include "profiler/symbolize/name_pool.h"
#include "profiler/symbolize/scope_tree.h"
#include "profiler/symbolize/symbolizer.h"
#include "profiler/symbolize/unit_index.h"

namespace tickwell {

class DebugInfo {
 public:
  // Keeps the reference to `damage`.
  DebugInfo(std::unique_ptr<DwarfFile> dwarf, const SymbolizerOptions& options,
            Damage& damage);

  // Appends the frames, innermost first; none if no unit covers the address.
  void Lookup(uint64_t address, std::vector<SourceFrame>& frames);

 private:
  struct Unit {
    std::unique_ptr<SplitUnit> split;
    ScopeTree scopes;
    LineTable* lines = nullptr;
  };
  // What all inlined and real copies of a function have in common.
  struct Definition {
    std::string_view name;
    std::string_view file;
    uint32_t line = 0;
  };
  struct ScopeDescription {
    Definition function;
    std::string_view call_file;
    uint32_t call_line = 0;
  };

  std::unique_ptr<Unit> ReadUnit(uint64_t offset);
  const ScopeDescription& Describe(Scope& scope, const Unit& unit);
  Definition DefinitionOf(Dwarf_Die& die, const Unit& unit);
  std::string_view FileOf(Dwarf_Attribute* attribute, const Unit& unit);
  LineTable* LinesOf(Dwarf_Die& unit);

  Damage& damage_;
  std::optional<ElfFile> shared_file_;
  std::unique_ptr<DwarfFile> shared_dwarf_;
  std::unique_ptr<DwarfFile> dwarf_;
  UnitIndex unit_index_;

  Map<uint64_t, std::unique_ptr<Unit>, "DWARF units"> units_;
  Map<uintptr_t, std::unique_ptr<LineTable>, "DWARF line tables"> line_tables_;
  Map<uintptr_t, Definition, "DWARF functions"> definitions_;
  std::vector<ScopeDescription> descriptions_;
  NamePool names_;
};

}  // namespace tickwell
