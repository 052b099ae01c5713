// V8 maps its built-ins a second time, near its generated code, and logs
// nothing of that. Much of a program's time is spent in the copy.

#pragma once

namespace tickwell::node {

// From now on, each copy that the module which holds `v8_function` makes of its
// own code adds "START SIZE ADDRESS_IN_FILE PATH" to copies-PID.map in
// `folder`.
void ReportCodeCopies(const void* v8_function, const char* folder);

}  // namespace tickwell::node
