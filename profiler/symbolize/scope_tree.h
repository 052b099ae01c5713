// ScopeTree holds one unit's functions and inlined calls, found in one walk and
// indexed by address.

#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/elf_file.h"
#include "profiler/symbolize/range_map.h"
#include "profiler/symbolize/split_unit.h"

namespace tickwell {

struct Scope {
  static constexpr uint32_t kNone = UINT32_MAX;

  Dwarf_Die die = {};
  // The scope that it was inlined into, which comes earlier in the tree.
  uint32_t caller = kNone;
  // For the tree's user, to find again what it has worked out from `die`.
  uint32_t description = kNone;
};

class ScopeTree {
 public:
  ScopeTree() = default;
  // `split` is null unless `unit` is its entry.
  ScopeTree(Dwarf_Die unit, const SplitUnit* split, const ElfFile& file,
            Damage& damage);

  // The innermost scope, or null.
  Scope* Find(uint64_t address);
  Scope* CallerOf(const Scope& scope);

 private:
  std::vector<Scope> scopes_;
  RangeMap scope_at_;
};

}  // namespace tickwell
