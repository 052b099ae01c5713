// Loads the adapter of each language runtime that this process holds.

#pragma once

#include "runtime/include/preload_protocol.h"

namespace tickwell::preload {

void AttachToRuntimes(const Hooks& hooks, bool wants_allocations);

}  // namespace tickwell::preload
