// Samples the objects that Python's own allocator serves.

#pragma once

#include "runtime/include/watch_protocol.h"

namespace tickwell::cpython {

// Once, after Attach and before Python starts.
void WatchObjects(const preload::HeapWatch& watch);

}  // namespace tickwell::cpython
