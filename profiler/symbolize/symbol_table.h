// SymbolTable finds the function symbol that covers an address.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/elf_image.h"
#include "profiler/symbolize/name_pool.h"
#include "profiler/symbolize/range_map.h"

namespace tickwell {

using Demangler = std::string (*)(std::string_view symbol);

class SymbolTable {
 public:
  // Reads the full table of `binary` or else of `debug_file`, which may be
  // null. Failing both, reads the exported symbols. Keeps the references.
  SymbolTable(const ElfImage& binary, const ElfImage* debug_file,
              Demangler demangle, Damage& damage);

  struct Found {
    std::string_view name;  // Demangled. Empty if no symbol covers the address.
    std::string_view file;  // Of a local symbol: its source's base name.
  };
  Found Find(uint64_t address);

 private:
  struct Symbol {
    uint64_t start = 0;
    uint64_t size = 0;
    uint32_t name_offset = 0;
    uint32_t file = 0;  // A row of `files_`.
    bool is_local = false;
    std::string_view demangled;  // Filled in on first use.
  };

  void ReadFullTable(const ElfImage& file, Damage& damage);
  void ReadExported();
  // Returns false if a name lies outside the string table.
  bool Add(const ElfImage& file, std::string_view entries);
  std::string_view NameOf(const Symbol& symbol) const;
  bool IsBetterAlias(const Symbol& a, const Symbol& b) const;
  void BuildIndex();
  Symbol* FindUnsized(uint64_t address);

  const ElfImage& binary_;
  Demangler demangle_;
  bool is_full_ = false;
  std::string_view names_;
  std::vector<std::string_view> files_ = {""};
  std::vector<Symbol> symbols_;  // By start, with one of each set of aliases.
  RangeMap sized_;
  NamePool pool_;
};

}  // namespace tickwell
