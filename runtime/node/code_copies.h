// V8 maps its built-ins a second time, near its generated code, and logs
// nothing of that. Much of a program's time is spent in the copy.

#pragma once

#include "runtime/include/preload_protocol.h"

namespace tickwell::node {

// From now on, each copy that the module which holds `v8_function` makes of its
// own code is logged as a line: "START SIZE ADDRESS_IN_FILE PATH".
void ReportCodeCopies(const void* v8_function, const preload::Hooks& hooks);

}  // namespace tickwell::node
