#include "profiler/unwind/rule_table.h"

#include <algorithm>

#include "profiler/unwind/cfi_rows.h"

namespace tickwell::unwind {

bool RuleTable::Add(const ByteSource& source, const Fde& fde,
                    AddressRange code) {
  CfiRows rows(source, fde);
  while (rows.Next() && rows.code().start < code.end) {
    if (rows.code().end <= code.start) continue;
    SetFrom(std::max(rows.code().start, code.start) - code.start, rows.rule());
    SetFrom(std::min(rows.code().end, code.end) - code.start,
            Rule(Rule::kNoInformation));
  }
  return rows.ok();
}

void RuleTable::SetFrom(uint32_t offset, Rule rule) {
  while (!rows_.empty() && rows_.back().offset >= offset) rows_.pop_back();
  if (rows_.empty() || rows_.back().rule != rule) {
    rows_.push_back({offset, rule});
  }
}

Rule RuleTable::Find(uint32_t offset) const {
  const auto after = std::ranges::upper_bound(rows_, offset, {}, &Row::offset);
  return after == rows_.begin() ? Rule(Rule::kNoInformation) : after[-1].rule;
}

}  // namespace tickwell::unwind
