// CodeMap says which generated code is at an address.
//
// Invariant: ranges never overlap; code that is added or moved replaces all
// that it touches. Threads: one at a time.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "profiler/record/entry_table.h"
#include "tickwell/tickwell.h"

namespace tickwell {

enum class VmId : uint16_t { kNone = 0 };

struct InlinedCall {
  EntryRef entry;
  uint32_t call_line = 0;
  uint32_t caller = 0;  // 0, or the number (from 1) of an earlier call.
};

struct SourcePosition {
  const InternedEntry* entry;
  uint32_t line;
};

// Never changes once it is in a map.
struct Code {
  VmId vm = VmId::kNone;
  size_t length = 0;
  EntryRef entry;
  std::string tier;
  std::vector<tw_line> lines;
  std::vector<InlinedCall> inlined;

  // Replaces `positions` by those at `offset`, the code's own function first.
  void PositionsAt(size_t offset, std::vector<SourcePosition>& positions) const;
};

class CodeMap {
 public:
  struct Hit {
    const std::shared_ptr<const Code>* code = nullptr;  // Null for none.
    size_t offset = 0;
  };

  void Add(uintptr_t start, std::shared_ptr<const Code> code);
  // Both return false, changing nothing, unless code of `vm` starts there.
  bool Move(VmId vm, uintptr_t from, uintptr_t to);
  bool Remove(VmId vm, uintptr_t start);
  // Tells `removed` the start and length of each range.
  void RemoveAll(VmId vm,
                 const std::function<void(uintptr_t, size_t)>& removed);

  Hit Find(uintptr_t address) const;
  size_t size() const { return by_start_.size(); }

 private:
  std::map<uintptr_t, std::shared_ptr<const Code>> by_start_;
};

}  // namespace tickwell
