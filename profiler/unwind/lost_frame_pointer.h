// Finds the frame pointer of a blocked thread, which the kernel does not tell.

#pragma once

#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/loaded_module.h"

namespace tickwell::unwind {

// For the frame at `address` and `sp`, whose function keeps a frame record:
// skips the locals that its prologue sets aside, and takes the first word after
// them that returns to a call. Zero if none is near, as after alloca.
SIGNAL_SAFE uintptr_t FindFramePointer(const LoadedModule& module,
                                       uintptr_t address, uintptr_t sp,
                                       SafeReader& reader);

}  // namespace tickwell::unwind
