// Reaches the collector of `tickwell record`. It makes only bare system calls,
// so it works under any C library or sanitizer, and in a forked child.

#pragma once

#include "runtime/include/preload_protocol.h"

namespace tickwell::preload {

// Keeps the variable's value, since the program may clear its environment and
// then fork. Returns false if it names no collector.
bool ReadCollectorVariable(const char* value);

// Gives up within half a second, and much sooner if the collector is stopped.
bool ConnectToCollector(Connection* connection);

}  // namespace tickwell::preload
