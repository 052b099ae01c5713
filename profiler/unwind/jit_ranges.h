// The ranges of generated code that have rules: a skip list by address.
//
// Threads: writers hold WriterMutex(); handlers search at any time.
// Invariant: no two ranges in the list overlap. A removed node keeps its own
// links, so a search that stands on it still ends.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/rule_table.h"

namespace tickwell::unwind {

struct JitRange {
  AddressRange code;
  Rule rule;  // For all of it, if there is no table.
  std::shared_ptr<const RuleTable> table;
};

// kNoInformation if no range holds `address`.
SIGNAL_SAFE Rule FindJitRule(uintptr_t address);

// These need WriterMutex(). Insert needs the place to be free.
void InsertJitRange(JitRange range);
// Removes the ranges that overlap `code`, and appends them to `taken` if given.
void TakeJitRanges(AddressRange code, std::vector<JitRange>* taken = nullptr);

}  // namespace tickwell::unwind
