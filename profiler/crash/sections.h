// The parts of a crash report. All are signal-safe; one runs at a time.

#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <csignal>

#include "profiler/crash/report_text.h"
#include "profiler/crash/stopped_threads.h"
#include "profiler/unwind/walk.h"

namespace tickwell::crash {

void WriteSignalAndRegisters(pid_t process, const siginfo_t& info,
                             const ucontext_t& context, ReportText& text);

void WriteThreadHeading(pid_t process, const Thread& thread, ReportText& text);

// For a thread that has a position.
unwind::WalkResult WalkThread(const Thread& thread, unwind::SafeReader& reader,
                              unwind::WalkMemory& memory,
                              std::span<unwind::Frame> frames);

// Runs none of the host's code and cannot fault.
void WriteNativeStack(const Thread& thread, ReportText& text);

}  // namespace tickwell::crash
