// Unwinds one frame by its FDE, with every general register. About a hundred
// times slower than a Rule, and only for the frames that a Rule cannot hold.

#pragma once

#include <cstdint>
#include <optional>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/loaded_module.h"
#include "profiler/unwind/register_set.h"

namespace tickwell::unwind {

// Turns the registers of the frame at `address` into its caller's, and gives
// the return address. Changes nothing on failure.
SIGNAL_SAFE std::optional<uintptr_t> FullStep(const LoadedModule& module,
                                              uintptr_t address,
                                              RegisterSet& registers,
                                              SafeReader& reader);

}  // namespace tickwell::unwind
