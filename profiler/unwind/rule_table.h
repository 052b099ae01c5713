// RuleTable is the compiled unwind information of a stretch of code: eight
// bytes for each change of rule, by offset, so the code may move.

#pragma once

#include <cstdint>
#include <vector>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/eh_frame.h"
#include "profiler/unwind/rule.h"

namespace tickwell::unwind {

class RuleTable {
 public:
  // Adds the part of `fde` that lies in `code`, the table's whole stretch,
  // which is under 4 GB. FDEs must come in order. Returns false at damage,
  // keeping the rows before it.
  bool Add(const ByteSource& source, const Fde& fde, AddressRange code);
  void ShrinkToFit() { rows_.shrink_to_fit(); }

  SIGNAL_SAFE Rule Find(uint32_t offset) const;

  bool operator==(const RuleTable&) const = default;

 private:
  struct Row {
    uint32_t offset;
    Rule rule;
    bool operator==(const Row&) const = default;
  };

  void SetFrom(uint32_t offset, Rule rule);

  std::vector<Row> rows_;
};

}  // namespace tickwell::unwind
