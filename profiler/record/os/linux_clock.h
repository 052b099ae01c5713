// ThreadClock makes the kernel signal one thread as it uses CPU time.
//
// The timer engine is a POSIX timer on the thread's ticked CPU time. It fires
// at most once per kernel tick, and its overruns give the weight of a long
// system call. The perf engine adds a perf event for user time at any rate,
// which this process or another may own. From that event's first tick on, the
// timer carries only system time, which perf hides from ordinary users. Neither
// signals a sleeping thread.
//
// Threads: the sampled thread's handler weighs the ticks; one thread at a time
// calls the rest.

#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <optional>
#include <string>

#include "profiler/base/result.h"
#include "profiler/base/signal_safe.h"

namespace tickwell {

enum class Engine : uint8_t { kPerf, kTimer };
const char* EngineName(Engine engine);

inline constexpr int64_t kMaxFrequencyHz = 10'000;

// The error says what would allow it. It is safe under a call filter that
// kills for perf_event_open, as long as that allows clone.
Status CheckPerfAllowed();

// The period that `engine` gives when asked for `requested_ns`. For perf, that
// depends on a limit which the kernel may lower at any time.
int64_t RealPeriodNs(Engine engine, int64_t requested_ns);
// Empty if the two periods are equal.
std::string DescribeRateShortfall(Engine engine, int64_t requested_ns);

// Returns a descriptor that signals thread `tid` of any process, or -1. The
// ticks' si_fd is that descriptor, or else `alias`, a spare one of the
// caller's, which stays open.
int OpenPerfClock(pid_t tid, int signal, int64_t period_ns, int alias = -1);
bool SetPerfPeriod(int fd, int64_t period_ns);

// A thread may have a clock for each of this many readers.
inline constexpr size_t kClockOwners = 2;
// Nothing unless the signal is from a ThreadClock's timer.
SIGNAL_SAFE std::optional<size_t> OwnerOfTimer(const siginfo_t& info);

struct ClockPeriods {
  int64_t timer_ns = 0;
  int64_t perf_ns = 0;

  bool operator==(const ClockPeriods&) const = default;
};

ClockPeriods RealPeriods(Engine engine, int64_t requested_ns);

class ThreadClock {
 public:
  SIGNAL_SAFE bool StartTimer(pid_t tid, int signal, ClockPeriods periods,
                              size_t owner = 0);
  SIGNAL_SAFE void SetPeriods(ClockPeriods periods);
  SIGNAL_SAFE void StopTimer();

  // Only where descriptors are out of the host's reach. The thread that has
  // called AddPerf must be the one that changes or drops the event.
  bool AddPerf(pid_t tid);
  void UpdatePerfPeriod();
  void DropPerf();
  // For when another process has closed its event.
  SIGNAL_SAFE void ExpectNoPerfTicks() { hears_perf_ = false; }

  void Stop();
  // In a forked child, which inherits neither the timer nor the event.
  void Forget();

  SIGNAL_SAFE bool has_timer() const { return timer_ >= 0; }
  SIGNAL_SAFE int perf_fd() const { return perf_fd_; }
  SIGNAL_SAFE int signal() const { return signal_; }
  SIGNAL_SAFE ClockPeriods periods() const {
    return {timer_period_ns_, perf_period_ns_};
  }

  // The CPU time that a clock signal stands for, which may be none.
  SIGNAL_SAFE int64_t WeightOf(const siginfo_t& info);

 private:
  SIGNAL_SAFE void ArmTimer(int64_t first_ns, int64_t interval_ns);
  SIGNAL_SAFE int64_t WeighSystemTime();
  SIGNAL_SAFE int64_t ReviewStride();

  std::atomic<int> timer_ = -1;
  std::atomic<int> perf_fd_ = -1;
  std::atomic<int> signal_ = 0;
  std::atomic<bool> hears_perf_ = false;
  // The timer fires once in this many of its periods; see ReviewStride.
  std::atomic<int> stride_ = 1;
  std::atomic<int64_t> timer_period_ns_ = 0;
  std::atomic<int64_t> perf_period_ns_ = 0;

  // The handler's.
  int64_t perf_ns_since_review_ = 0;
  int64_t counted_system_ns_ = 0;
  int64_t first_cpu_ns_ = 0;
  int64_t reviewed_cpu_ns_ = 0;
  int64_t unplaced_ns_ = 0;
  int ticks_since_review_ = 0;
};

}  // namespace tickwell
