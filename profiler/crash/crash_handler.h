// Writes a report when the process crashes, and then lets it crash.
//
// The crashing thread does almost nothing itself, since its stack may be small
// and any lock may be held. Child processes do the work, safest output first,
// and one that faults or hangs costs only its own part:
//
//   1. the signal, the registers and the crashing thread's addresses
//   2. the other threads are stopped, and their addresses follow
//   3. running profiles are flushed
//   4. the stacks again, with script frames, named by the `tickwell` program
//
// Then the earlier handlers are put back and the signal is sent again. So one
// installation gives at most one report.

#pragma once

#include <cstdint>
#include <string>

#include "profiler/base/result.h"

namespace tickwell::crash {

struct Options {
  int fd = 2;
  uint32_t time_limit_ms = 10'000;
  std::string program;  // The path of `tickwell`; empty if there is none.
};

// A second call replaces the options. Prepares the calling thread.
Status Install(const Options& options);

// Gives the calling thread an alternate signal stack until it exits, unless it
// has one. Without that, no handler can run when its stack overflows.
Status PrepareThread();

}  // namespace tickwell::crash
