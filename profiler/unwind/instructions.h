// What machine code says of its frame when unwind information does not. Each
// processor has a source file of its own.

#pragma once

#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/registers.h"
#include "profiler/unwind/rule.h"
#include "profiler/unwind/safe_reader.h"

namespace tickwell::unwind {

// For code that keeps a frame pointer and was interrupted at `pc`: allows for
// the prologue, the epilogue, stubs, and a call through a bad pointer.
SIGNAL_SAFE Rule GuessRuleAt(uintptr_t pc, SafeReader& reader);

// Whether the word at `sp` returns to a call of the function around `pc`, which
// has made no frame.
SIGNAL_SAFE bool IsInFramelessLeaf(uintptr_t pc, uintptr_t sp,
                                   SafeReader& reader);

// The rule at a function's first instruction.
inline constexpr Rule kEntryRule = kHasLinkRegister
                                       ? Rule::Plain(Rule::kFromSp, 0, 0, 0)
                                       : Rule::Plain(Rule::kFromSp, 1, 1, 0);

// Whether `code` is the no-ops that align what follows it.
SIGNAL_SAFE bool IsPadding(AddressRange code, SafeReader& reader);

SIGNAL_SAFE bool IsSignalTrampoline(uintptr_t pc, SafeReader& reader);

struct CallSite {
  bool is_call = false;
  uintptr_t target = 0;  // Zero for an indirect call.
};
SIGNAL_SAFE CallSite CallBefore(uintptr_t return_address, SafeReader& reader);

// How many bytes the function's prologue sets aside below its frame record.
// Zero if that is not plain to see.
SIGNAL_SAFE uintptr_t LocalsSize(uintptr_t function, SafeReader& reader);

}  // namespace tickwell::unwind
