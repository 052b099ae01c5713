// The inner loop of a walk: callers whose rules are plain and cached, on a
// stack that is known to be readable.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/loaded_module.h"
#include "profiler/unwind/rule_cache.h"
#include "profiler/unwind/walk.h"

namespace tickwell::unwind {

// A frame that has been reached but not yet written.
struct Position {
  uintptr_t address = 0;
  uintptr_t sp = 0;
  uintptr_t fp = 0;
};

extern RuleCache rule_cache;

// Permanent code is keyed by address, and the rest by module and offset.
SIGNAL_SAFE inline uint64_t CacheKey(const LoadedModule& module,
                                     uintptr_t address) {
  if (module.is_permanent) return address;
  return uint64_t{1} << kAddressBits | uint64_t{module.index} << 34 |
         (address - module.image.start);
}

SIGNAL_SAFE inline bool IsPossibleCode(uintptr_t address) {
  return address >= kPageBytes && address >> kAddressBits == 0;
}

// Writes frames and returns their number, leaving `position` at the first that
// is out of the ordinary; its address may be garbage. `library`, if not null,
// is an unloadable one that this walk has found to be loaded.
SIGNAL_SAFE size_t WalkFast(Position& position, uintptr_t stack_end,
                            const LoadedModule* library, WalkMemory& memory,
                            std::span<Frame> frames);

}  // namespace tickwell::unwind
