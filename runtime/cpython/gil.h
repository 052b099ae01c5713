// Reports the waits for the GIL as those for a lock.

#pragma once

#include "runtime/include/watch_protocol.h"

namespace tickwell::cpython {

// Once, after Attach. Returns false if they cannot be seen.
bool WatchGil(const preload::LockHooks& hooks);

}  // namespace tickwell::cpython
