// A thread's native and script frames together.
//
// This runs the VMs' callbacks and allocates, on a heap that may be corrupt or
// locked. So it is only for a copy of the process, which may fault or hang.

#pragma once

#include "profiler/crash/report_text.h"
#include "profiler/crash/stopped_threads.h"

namespace tickwell::crash {

void WriteMixedStack(const Thread& thread, ReportText& text);

}  // namespace tickwell::crash
