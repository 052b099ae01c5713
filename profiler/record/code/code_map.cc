#include "profiler/record/code/code_map.h"

#include <algorithm>
#include <utility>

namespace tickwell {

void Code::PositionsAt(size_t offset,
                       std::vector<SourcePosition>& positions) const {
  const tw_line* row = RowAt<tw_line>(lines, offset);
  SourcePosition position;
  if (row != nullptr) {
    position.line = row->line;
    if (!columns.empty()) position.column = columns[row - lines.data()];
  }
  positions.clear();
  for (uint32_t number = row != nullptr ? row->inlined : 0; number != 0;) {
    const InlinedCall& call = inlined[number - 1];
    position.entry = call.entry.get();
    positions.push_back(std::exchange(position, {.line = call.call_line}));
    number = call.caller;
  }
  position.entry = entry.get();
  positions.push_back(position);
  std::reverse(positions.begin(), positions.end());
}

void CodeMap::Add(uintptr_t start, std::shared_ptr<const Code> code) {
  const size_t vm = Index(code->vm);
  if (vm >= first_of_vm_.size()) first_of_vm_.resize(vm + 1);
  auto next = by_start_.lower_bound(start);
  if (next != by_start_.begin()) {
    const auto before = std::prev(next);
    if (start - before->first < before->second.code->length) Erase(before);
  }
  while (next != by_start_.end() && next->first - start < code->length) {
    next = Erase(next);
  }
  on_change_(start, code->length);
  auto& added = *by_start_.emplace_hint(next, start, Range{std::move(code)});
  added.second.next = std::exchange(first_of_vm_[vm], &added);
  if (added.second.next != nullptr) added.second.next->second.previous = &added;
}

bool CodeMap::Move(VmId vm, uintptr_t from, uintptr_t to) {
  const auto found = by_start_.find(from);
  if (found == by_start_.end() || found->second.code->vm != vm) return false;
  std::shared_ptr<const Code> code = found->second.code;
  Erase(found);
  Add(to, std::move(code));
  return true;
}

bool CodeMap::Remove(VmId vm, uintptr_t start) {
  const auto found = by_start_.find(start);
  if (found == by_start_.end() || found->second.code->vm != vm) return false;
  Erase(found);
  return true;
}

void CodeMap::RemoveAll(VmId vm, const OnRange& removed) {
  if (Index(vm) >= first_of_vm_.size()) return;
  while (const auto* first = first_of_vm_[Index(vm)]) {
    removed(first->first, first->second.code->length);
    Erase(by_start_.find(first->first));
  }
}

CodeMap::Hit CodeMap::Find(uintptr_t address) const {
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return {};
  const auto& [start, range] = *std::prev(after);
  if (address - start >= range.code->length) return {};
  return {&range.code, address - start};
}

CodeMap::Ranges::iterator CodeMap::Erase(Ranges::iterator range) {
  const auto& [code, previous, next] = range->second;
  on_change_(range->first, code->length);
  (previous != nullptr ? previous->second.next
                       : first_of_vm_[Index(code->vm)]) = next;
  if (next != nullptr) next->second.previous = previous;
  return by_start_.erase(range);
}

}  // namespace tickwell
