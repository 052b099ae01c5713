// Stops the threads of a crashing process and collects their registers.
//
// Each is sent SIGWINCH, whose handler leaves its context here and waits. A
// thread that blocks the signal keeps running; if it is in a system call, /proc
// says where. Everything here is signal-safe.

#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "profiler/crash/system.h"

namespace tickwell::crash {

struct Thread {
  std::atomic<pid_t> id;
  std::atomic<int> crash_signal;  // Zero if it was only stopped.
  std::atomic<const ucontext_t*> context;
  // For a thread with no context; zero if unknown.
  uintptr_t blocked_pc;
  uintptr_t blocked_sp;

  bool has_position() const { return context != nullptr || blocked_pc != 0; }
};

inline constexpr size_t kMaxThreads = 8192;

// Returns true to the first thread that crashes, which is to write the report.
// Others wait here, as stopped threads, and get false after ReleaseThreads().
bool BeginStopping(int signal, const ucontext_t& context);

// May run in a child that shares our memory.
void StopOtherThreads(Deadline deadline);
// Must run in the process itself, since only it may read those files.
void LocateUnstoppedThreads();

std::span<const Thread> KnownThreads();

void ReleaseThreads();

}  // namespace tickwell::crash
