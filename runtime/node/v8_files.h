// V8 has no option for where its jitdump goes, and makes a log beside it. So
// its calls of the C library are diverted for those two files.

#pragma once

namespace tickwell::node {

// The dump goes into `folder`. Returns false if the module that holds
// `v8_function` does not make the expected calls.
bool DivertV8Files(const void* v8_function, const char* folder, bool keeps_log);

}  // namespace tickwell::node
