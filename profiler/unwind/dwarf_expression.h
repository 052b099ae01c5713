// The DWARF expressions that unwind information uses: those of PLT stubs,
// realigned stacks and hand-written assembly. There are no branches, so an
// evaluation always ends.

#pragma once

#include <cstdint>
#include <optional>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/byte_cursor.h"
#include "profiler/unwind/register_set.h"

namespace tickwell::unwind {

// The stack starts with `cfa`, if given. Fails on an unknown register or
// operation, and on unreadable memory.
SIGNAL_SAFE std::optional<uintptr_t> EvaluateExpression(
    ByteCursor in, std::optional<uintptr_t> cfa, const RegisterSet& registers,
    SafeReader& reader);

}  // namespace tickwell::unwind
