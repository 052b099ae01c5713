#include "profiler/record/code/code_map.h"

#include <algorithm>

namespace tickwell {

void Code::PositionsAt(size_t offset,
                       std::vector<SourcePosition>& positions) const {
  const tw_line row = LineAt(lines, offset);
  positions.clear();
  uint32_t line = row.line;
  for (uint32_t number = row.inlined; number != 0;) {
    const InlinedCall& call = inlined[number - 1];
    positions.push_back({call.entry.get(), line});
    line = call.call_line;
    number = call.caller;
  }
  positions.push_back({entry.get(), line});
  std::reverse(positions.begin(), positions.end());
}

void CodeMap::Add(uintptr_t start, std::shared_ptr<const Code> code) {
  auto next = by_start_.lower_bound(start);
  if (next != by_start_.begin()) {
    const auto before = std::prev(next);
    if (start - before->first < before->second->length) Erase(before);
  }
  while (next != by_start_.end() && next->first - start < code->length) {
    next = Erase(next);
  }
  on_change_(start, code->length);
  by_start_.emplace_hint(next, start, std::move(code));
}

bool CodeMap::Move(VmId vm, uintptr_t from, uintptr_t to) {
  const auto found = by_start_.find(from);
  if (found == by_start_.end() || found->second->vm != vm) return false;
  std::shared_ptr<const Code> code = found->second;
  Erase(found);
  Add(to, std::move(code));
  return true;
}

bool CodeMap::Remove(VmId vm, uintptr_t start) {
  const auto found = by_start_.find(start);
  if (found == by_start_.end() || found->second->vm != vm) return false;
  Erase(found);
  return true;
}

void CodeMap::RemoveAll(VmId vm, const OnRange& removed) {
  std::erase_if(by_start_, [&](const auto& range) {
    if (range.second->vm != vm) return false;
    on_change_(range.first, range.second->length);
    removed(range.first, range.second->length);
    return true;
  });
}

CodeMap::Hit CodeMap::Find(uintptr_t address) const {
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return {};
  const auto& [start, code] = *std::prev(after);
  if (address - start >= code->length) return {};
  return {&code, address - start};
}

CodeMap::Ranges::iterator CodeMap::Erase(Ranges::iterator range) {
  on_change_(range->first, range->second->length);
  return by_start_.erase(range);
}

}  // namespace tickwell
