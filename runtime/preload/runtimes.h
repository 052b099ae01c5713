// Loads the adapter of each language runtime that this process holds, and those
// that the user has named.

#pragma once

#include "runtime/include/preload_protocol.h"

namespace tickwell::preload {

void AttachToRuntimes(const Hooks& hooks, const Modes& modes);

}  // namespace tickwell::preload
