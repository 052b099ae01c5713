// StackDraft gathers the rows of a new stack table, and merges equal ones only
// at the end. Interning a row costs a cache miss in a large table, yet few of a
// transform's rows have a twin; a filter of two bits a slot finds those few.

#pragma once

#include <cstddef>
#include <vector>

#include "profiler/model/stack_table.h"

namespace tickwell {

class StackDraft {
 public:
  explicit StackDraft(size_t expected_rows) {
    rows_.reserve(expected_rows);
    rows_.emplace_back();
  }

  StackId Add(StackId parent, FrameId frame) {
    rows_.push_back({parent, frame});
    return static_cast<StackId>(rows_.size() - 1);
  }

  StackId parent(StackId stack) const { return rows_[Index(stack)].parent; }
  FrameId frame(StackId stack) const { return rows_[Index(stack)].frame; }

  // Replaces `table`, and returns the row there of each of the draft's rows.
  std::vector<StackId> Finish(StackTable& table) &&;

 private:
  std::vector<StackTable::Row> rows_;
};

}  // namespace tickwell
