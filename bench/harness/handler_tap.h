// Puts a benchmark's function between the kernel and a profiler's signal
// handler.
//
// Tickwell stops sampling when it finds its handler replaced, so this program's
// sigaction goes on reporting the profiler's own.

#pragma once

#include <csignal>

namespace tickwell::bench {

class HandlerTap {
 public:
  using Handler = void (*)(int, siginfo_t*, void*);

  // One at a time.
  HandlerTap(int signal, Handler tap);
  HandlerTap(const HandlerTap&) = delete;
  HandlerTap& operator=(const HandlerTap&) = delete;
  ~HandlerTap();

  static void CallProfiler(int signal, siginfo_t* info, void* context);
};

}  // namespace tickwell::bench
