// AddressSpace is another process, as one walk sees it. A SafeReader that is
// given one reads there, and the unwinder then takes its modules and rules from
// it. A reader without one is for this process.
#pragma once

#include <algorithm>
#include <span>

#include "profiler/unwind/loaded_module.h"
#include "profiler/unwind/rule_cache.h"

namespace tickwell::unwind {

struct AddressSpace {
  int memory_fd = -1;  // Its /proc/PID/mem.
  // By address. None is permanent.
  std::span<const LoadedModule* const> modules;
  RuleCache* rules = nullptr;

  // A part of the stack that is read from a copy instead. It ends with a page.
  AddressRange copied;
  const std::byte* copy = nullptr;
  // What has changed since the copy was made, and so cannot be read.
  AddressRange stale;

  SIGNAL_SAFE const LoadedModule* Find(uintptr_t address) const {
    const auto next = std::partition_point(
        modules.begin(), modules.end(), [address](const LoadedModule* module) {
          return module->image.start <= address;
        });
    return next != modules.begin() && next[-1]->image.Contains(address)
               ? next[-1]
               : nullptr;
  }
};

}  // namespace tickwell::unwind
