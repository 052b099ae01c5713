// V8 has no option for where its jitdump goes, and makes a log beside it. So
// its calls of the C library are diverted for those two files.

#pragma once

#include "runtime/include/preload_protocol.h"

namespace tickwell::node {

// The dump goes to the collector. Returns false if the module that holds
// `v8_function` does not make the expected calls.
bool DivertV8Files(const void* v8_function, const preload::Hooks& hooks,
                   bool keeps_log);

}  // namespace tickwell::node
