// The floor under any sampling profiler: the recorder's own clocks on the
// calling thread, with a handler that does nothing.

#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdint>

#include "profiler/record/os/linux_clock.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell::bench {

class EmptyHandler {
 public:
  explicit EmptyHandler(Engine engine, int64_t period_ns = kMillisecondNs) {
    struct sigaction action = {};
    action.sa_sigaction = [](int, siginfo_t*, void*) {};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGURG, &action, &previous_);
    clock_.StartTimer(gettid(), SIGURG, RealPeriods(engine, period_ns));
    if (engine == Engine::kPerf) clock_.AddPerf(gettid());
  }
  EmptyHandler(const EmptyHandler&) = delete;
  EmptyHandler& operator=(const EmptyHandler&) = delete;
  ~EmptyHandler() {
    clock_.Stop();
    sigaction(SIGURG, &previous_, nullptr);
  }

 private:
  ThreadClock clock_;
  struct sigaction previous_ = {};
};

inline Engine BestEngine() {
  return CheckPerfAllowed() ? Engine::kPerf : Engine::kTimer;
}

}  // namespace tickwell::bench
