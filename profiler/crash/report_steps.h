#pragma once

#include <ucontext.h>

#include <csignal>

#include "profiler/base/signal_safe.h"
#include "profiler/crash/crash_handler.h"

namespace tickwell::crash {

// Takes the steps that crash_handler.h lists, after BeginStopping. Returns soon
// after the time limit at the latest, with the other threads still stopped.
SIGNAL_SAFE void WriteReport(const Options& options, const siginfo_t& info,
                             const ucontext_t& context);

}  // namespace tickwell::crash
