// Starts the other preloaded files, and warns if one cannot do its work.

#pragma once

#include "runtime/include/preload_protocol.h"

namespace tickwell::preload {

// Null if the file is not there.
const HeapWatch* PrepareHeapWatch(const Hooks& hooks);

void WatchLocks(const Hooks& hooks);

}  // namespace tickwell::preload
