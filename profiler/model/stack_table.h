// StackTable is a call tree in flat arrays: row r is (parent, frame), with
// parent < r. Row 0 is the empty stack. Equal stacks share one row.
//
// A new stack is a run of consecutive rows, so a child is looked for in row
// parent + 1 first, and one that lies there is never hashed. Other children are
// found through one table keyed by (parent, frame).

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/model/ids.h"

namespace tickwell {

class StackTable {
 public:
  struct Row {
    StackId parent;
    FrameId frame;
    bool operator==(const Row&) const = default;
  };

  StackTable() = default;
  // Takes distinct rows, the first being the empty stack's. They are hashed
  // only if Intern comes to need it.
  explicit StackTable(std::vector<Row> rows)
      : rows_(std::move(rows)), is_indexed_(false) {}

  StackId Intern(StackId parent, FrameId frame) {
    const uint32_t next = Index(parent) + 1;
    const Row wanted = {parent, frame};
    if (next == rows_.size()) {  // The newest row has no children yet.
      rows_.push_back(wanted);
      return StackId{next};
    }
    if (rows_[next] == wanted) return StackId{next};
    if (!is_indexed_) IndexRows();
    const auto [slot, is_new] = later_children_.try_emplace(
        KeyOf(wanted), StackId{static_cast<uint32_t>(rows_.size())});
    if (is_new) rows_.push_back(wanted);
    return slot->second;
  }

  // `frames` runs from the root to the leaf.
  StackId Intern(std::span<const FrameId> frames) {
    StackId stack = StackId::kEmpty;
    for (const FrameId frame : frames) stack = Intern(stack, frame);
    return stack;
  }

  std::optional<StackId> Find(StackId parent, FrameId frame) {
    const uint32_t next = Index(parent) + 1;
    const Row wanted = {parent, frame};
    if (next < rows_.size() && rows_[next] == wanted) return StackId{next};
    if (!is_indexed_) IndexRows();
    const auto slot = later_children_.find(KeyOf(wanted));
    if (slot == later_children_.end()) return std::nullopt;
    return slot->second;
  }

  // Neither may be asked of the empty stack.
  StackId parent(StackId stack) const { return rows_[Index(stack)].parent; }
  FrameId frame(StackId stack) const { return rows_[Index(stack)].frame; }

  // Counts the empty stack.
  size_t size() const { return rows_.size(); }
  void reserve(size_t rows) { rows_.reserve(rows); }

 private:
  static uint64_t KeyOf(Row row) {
    return uint64_t{Index(row.parent)} << 32 | Index(row.frame);
  }

  [[gnu::cold]] void IndexRows() {
    for (uint32_t row = 1; row < rows_.size(); ++row) {
      if (Index(rows_[row].parent) + 1 == row) continue;
      later_children_.try_emplace(KeyOf(rows_[row]), StackId{row});
    }
    is_indexed_ = true;
  }

  std::vector<Row> rows_ = {Row{}};
  Map<uint64_t, StackId, "call-tree children"> later_children_;
  bool is_indexed_ = true;
};

}  // namespace tickwell
