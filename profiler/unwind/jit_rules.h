// How to unwind generated code. Code with no rule is taken to keep a frame
// pointer, so RemoveJitRules is also the way to declare that.
//
// Threads: any, but not signal-safe. Walks never wait for these calls. Each
// takes logarithmic time, and new rules replace all those that they overlap.

#pragma once

#include <cstdint>
#include <span>

#include "profiler/unwind/safe_reader.h"

namespace tickwell::unwind {

// The caller's stack pointer is `frame_bytes` above the code's own, and the
// return address is the word just below it: so 8 for x86-64 code that pushes
// nothing. On AArch64, 0 means that it stays in the link register. The code
// leaves the frame pointer alone. Returns false, changing nothing, for an empty
// range or an impossible size.
bool AddFixedFrameRule(AddressRange code, uint32_t frame_bytes);

// `eh_frame` holds CIEs and FDEs, and is not used after the call. If no FDE
// lies in `code`, the first is taken to start at code.start. Returns false,
// changing nothing, if it is damaged or has no FDE.
bool AddEhFrameRules(AddressRange code, std::span<const uint8_t> eh_frame);

// The code in `from` now starts at `to`. Rules that it lands on are removed,
// whether or not it has any itself.
void MoveJitRules(AddressRange from, uintptr_t to);

// Removes the rules of all code that overlaps `code`.
void RemoveJitRules(AddressRange code);

}  // namespace tickwell::unwind
