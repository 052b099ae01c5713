// CodeMap says which generated code is at an address.
//
// Invariant: ranges never overlap; code that is added or moved replaces all
// that it touches. Threads: one at a time.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "profiler/record/code/entry_table.h"
#include "profiler/record/stream/tick.h"
#include "tickwell/tickwell.h"

namespace tickwell {

struct InlinedCall {
  EntryRef entry;
  uint32_t call_line = 0;
  uint32_t caller = 0;  // 0, or the number (from 1) of an earlier call.
};

struct SourcePosition {
  const InternedEntry* entry = nullptr;
  uint32_t line = 0;
  uint32_t column = 0;
};

// The row that covers `offset`; null before the first. It has no branch to
// mispredict, so the search's loads can be started early.
template <typename Row>
const Row* RowAt(std::span<const Row> rows, size_t offset) {
  if (rows.empty()) return nullptr;
  const Row* row = rows.data();
  for (size_t left = rows.size(); left > 1; left -= left / 2) {
    __builtin_prefetch(row + left / 4);
    __builtin_prefetch(row + left / 2 + left / 4);
    row += row[left / 2].offset <= offset ? left / 2 : 0;
  }
  return row->offset <= offset ? row : nullptr;
}

// Never changes once it is in a map.
struct Code {
  VmId vm = VmId::kNone;
  size_t length = 0;
  EntryRef entry;
  std::string tier;
  std::vector<tw_line> lines;
  std::vector<InlinedCall> inlined;
  std::vector<uint32_t> columns;  // One for each line, or none.

  // Replaces `positions` by those at `offset`, the code's own function first.
  void PositionsAt(size_t offset, std::vector<SourcePosition>& positions) const;
};

class CodeMap {
 public:
  struct Hit {
    const std::shared_ptr<const Code>* code = nullptr;  // Null for none.
    size_t offset = 0;
  };

  // Told the start and length of each range that comes or goes.
  using OnRange = std::function<void(uintptr_t, size_t)>;
  explicit CodeMap(OnRange on_change = [](uintptr_t, size_t) {})
      : on_change_(std::move(on_change)) {}

  void Add(uintptr_t start, std::shared_ptr<const Code> code);
  // Both return false, changing nothing, unless code of `vm` starts there.
  bool Move(VmId vm, uintptr_t from, uintptr_t to);
  bool Remove(VmId vm, uintptr_t start);
  // At a cost in proportion to the code of `vm`.
  void RemoveAll(VmId vm, const OnRange& removed);

  Hit Find(uintptr_t address) const;
  size_t size() const { return by_start_.size(); }

  // Calls visit(start, code) for each range.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [start, range] : by_start_) visit(start, *range.code);
  }

 private:
  struct Range {
    std::shared_ptr<const Code> code;
    // Each VM's ranges are a list.
    std::pair<const uintptr_t, Range>* previous = nullptr;
    std::pair<const uintptr_t, Range>* next = nullptr;
  };
  using Ranges = std::map<uintptr_t, Range>;
  Ranges::iterator Erase(Ranges::iterator range);

  OnRange on_change_;
  Ranges by_start_;
  std::vector<Ranges::value_type*> first_of_vm_;
};

}  // namespace tickwell
