#include "profiler/symbolize/scope_tree.h"

#include <dwarf.h>

namespace tickwell {
namespace {

// Finding a sibling may mean reading a whole subtree again, so depth costs.
constexpr size_t kMaxScopeDepth = 1024;

bool IsC(Dwarf_Die& unit) {
  const int language = dwarf_srclang(&unit);
  return language == DW_LANG_C || language == DW_LANG_C89 ||
         language == DW_LANG_C99 || language == DW_LANG_C11;
}

bool VisitLinkedRanges(Dwarf_Die& die, SplitUnit::VisitRange visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  ptrdiff_t cursor = 0;
  while ((cursor = dwarf_ranges(&die, cursor, &base, &start, &end)) > 0)
    visit(start, end);
  return cursor == 0;
}

class ScopeWalk {
 public:
  ScopeWalk(const SplitUnit* split, const ElfFile& file,
            std::vector<Scope>& scopes)
      : split_(split), file_(file), scopes_(scopes) {}

  // Returns false if the unit could not be read to its end.
  bool Run(Dwarf_Die unit) {
    types_hold_code_ = !IsC(unit);
    Descend(unit, Scope::kNone);
    while (!pending_.empty()) {
      Level level = pending_.back();
      Dwarf_Die& next = pending_.back().die;
      const int status = dwarf_siblingof(&level.die, &next);
      if (status != 0) pending_.pop_back();
      if (status < 0) is_intact_ = false;
      Visit(level.die, level.enclosing);
    }
    return is_intact_;
  }

  std::vector<AddressRange> TakeRanges() { return std::move(ranges_); }

 private:
  // The next entry to visit at one depth.
  struct Level {
    Dwarf_Die die;
    uint32_t enclosing;
  };

  void Visit(Dwarf_Die& die, uint32_t enclosing) {
    switch (dwarf_tag(&die)) {
      case DW_TAG_subprogram:
        // Even one without code may hold a lambda's or a local class's.
        return Descend(die, Add(die, Scope::kNone).value_or(Scope::kNone));
      case DW_TAG_inlined_subroutine:
        if (enclosing == Scope::kNone) return;
        return Descend(die, Add(die, enclosing).value_or(enclosing));
      case DW_TAG_lexical_block:
      case DW_TAG_try_block:
      case DW_TAG_catch_block:
      case DW_TAG_namespace:
      case DW_TAG_module:
        return Descend(die, enclosing);
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type:
        if (types_hold_code_) Descend(die, Scope::kNone);
        return;
      case DW_TAG_invalid:
        is_intact_ = false;
        return;
      default:
        return;
    }
  }

  void Descend(Dwarf_Die& parent, uint32_t enclosing) {
    Dwarf_Die child;
    const int status = dwarf_child(&parent, &child);
    if (status < 0 || pending_.size() == kMaxScopeDepth) {
      is_intact_ = false;
    } else if (status == 0) {
      pending_.push_back({child, enclosing});
    }
  }

  // Gives nothing for a scope that has no code in the binary.
  std::optional<uint32_t> Add(Dwarf_Die& die, uint32_t caller) {
    if (!dwarf_hasattr(&die, DW_AT_low_pc) &&
        !dwarf_hasattr(&die, DW_AT_ranges)) {
      return std::nullopt;
    }
    const size_t ranges_before = ranges_.size();
    const auto add = [&](uint64_t start, uint64_t end) {
      if (file_.IsCode(start)) ranges_.push_back({start, end, scopes_.size()});
    };
    is_intact_ &= split_ != nullptr ? split_->VisitRanges(die, add)
                                    : VisitLinkedRanges(die, add);
    if (ranges_.size() == ranges_before) return std::nullopt;
    scopes_.push_back({die, caller});
    return scopes_.size() - 1;
  }

  const SplitUnit* split_;
  const ElfFile& file_;
  std::vector<Scope>& scopes_;
  std::vector<AddressRange> ranges_;
  std::vector<Level> pending_;
  bool types_hold_code_ = true;
  bool is_intact_ = true;
};

}  // namespace

ScopeTree::ScopeTree(Dwarf_Die unit, const SplitUnit* split,
                     const ElfFile& file, Damage& damage) {
  ScopeWalk walk(split, file, scopes_);
  if (!walk.Run(unit)) {
    damage.Note(file.path(), "damaged: the unit of .debug_info at byte {}",
                dwarf_dieoffset(&unit) - dwarf_cuoffset(&unit));
  }
  scope_at_ = RangeMap(walk.TakeRanges());
}

Scope* ScopeTree::Find(uint64_t address) {
  const std::optional<uint64_t> index = scope_at_.Find(address);
  return index ? &scopes_[*index] : nullptr;
}

Scope* ScopeTree::CallerOf(const Scope& scope) {
  return scope.caller == Scope::kNone ? nullptr : &scopes_[scope.caller];
}

}  // namespace tickwell
