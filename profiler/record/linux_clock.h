// ThreadClock makes the kernel signal one thread as it uses CPU time.
//
// The timer engine is a POSIX timer on the thread's ticked CPU time. It fires
// at most once per kernel tick, and its overruns give the weight of a long
// system call. The perf engine adds a perf event for user time at any rate, and
// the timer then carries only system time, which perf hides from ordinary
// users. Neither signals a sleeping thread.
//
// Threads: the sampled thread's handler calls WeightOf; one other thread at a
// time calls the rest.

#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdint>

#include "profiler/base/result.h"
#include "profiler/base/signal_safe.h"

namespace tickwell {

enum class Engine : uint8_t { kPerf, kTimer };
const char* EngineName(Engine engine);

inline constexpr int64_t kMaxFrequencyHz = 10'000;

// The error says what would allow it.
Status CheckPerfAllowed();
// The period that `engine` gives when asked for `requested_ns`.
int64_t RealPeriodNs(Engine engine, int64_t requested_ns);
// Empty if the two periods are equal.
std::string DescribeRateShortfall(Engine engine, int64_t requested_ns);

// Whether some ThreadClock sent this signal.
SIGNAL_SAFE bool IsClockSignal(const siginfo_t& info);

class ThreadClock {
 public:
  bool StartTimer(pid_t tid, int signal, int64_t period_ns);
  // Only where descriptors are out of the host's reach. The same thread must
  // call SetPeriod and Stop.
  bool AddPerf(pid_t tid, int signal, int64_t period_ns);
  void SetPeriod(int64_t period_ns);
  void StopTimer();
  void Stop();
  // In a forked child, which inherits neither the timer nor the event.
  void Forget();

  bool has_timer() const { return timer_ >= 0; }
  bool has_perf() const { return perf_fd_ >= 0; }

  // The CPU time that a clock signal stands for, which may be none.
  SIGNAL_SAFE int64_t WeightOf(const siginfo_t& info);

 private:
  void ArmTimer(int64_t period_ns);

  int timer_ = -1;
  std::atomic<int> perf_fd_ = -1;
  std::atomic<int64_t> timer_period_ns_ = 0;
  std::atomic<int64_t> perf_period_ns_ = 0;
  std::atomic<int64_t> counted_system_ns_ = 0;
};

}  // namespace tickwell
