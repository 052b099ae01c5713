#include "profiler/record/linux_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "profiler/record/linux_system.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell {
namespace {

// The collector needs a few for /proc and its files.
constexpr rlim_t kSpareDescriptors = 8;

// Its address tells our timers' signals from the host's.
char timer_cookie;
// Ordinary descriptors can send SIGURG with POLL_IN only after F_SETSIG.
constinit std::atomic<bool> perf_was_used = false;

int64_t KernelTickNs() {
  timespec resolution = {};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return resolution.tv_nsec;
}

// A thousandth short, so that the event drifts against the kernel's tick and
// the host's own timers instead of meeting them at the same point every time.
uint64_t Detuned(int64_t period_ns) { return period_ns - period_ns / 1000; }

int OpenPerfEvent(pid_t tid, int64_t period_ns) {
  perf_event_attr event = {};
  event.type = PERF_TYPE_SOFTWARE;
  event.size = sizeof(event);
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = Detuned(period_ns);
  event.disabled = 1;
  // A signal raised in the kernel could cut a sleep short.
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  return syscall(SYS_perf_event_open, &event, tid, -1, -1,
                 PERF_FLAG_FD_CLOEXEC);
}

// A kernel tick between the two readings can only lower the result, and the
// next call makes up for that.
SIGNAL_SAFE int64_t SystemTimeNs(pid_t tid) {
  const int64_t all = ReadClock(ThreadCpuClock(tid, CpuClock::kTicked));
  return all - ReadClock(ThreadCpuClock(tid, CpuClock::kTickedUser));
}

}  // namespace

const char* EngineName(Engine engine) {
  return engine == Engine::kPerf ? "perf" : "timer";
}

Status CheckPerfAllowed() {
  const int fd = OpenPerfEvent(0, kMillisecondNs);
  if (fd < 0) {
    return Fail(
        "the perf engine is not available: perf_event_open: {}; it needs "
        "kernel.perf_event_paranoid at 2 or less, and a container that allows "
        "the call",
        std::generic_category().message(errno));
  }
  close(fd);
  return {};
}

int64_t RealPeriodNs(Engine engine, int64_t requested_ns) {
  return std::max(requested_ns, engine == Engine::kPerf
                                    ? kSecondNs / kMaxFrequencyHz
                                    : KernelTickNs());
}

std::string DescribeRateShortfall(Engine engine, int64_t requested_ns) {
  const int64_t real_ns = RealPeriodNs(engine, requested_ns);
  if (real_ns == requested_ns) return {};
  return fmt::format(
      "the {} engine cannot give {:.0f} Hz; sampling at {:.0f} Hz",
      EngineName(engine), 1e9 / requested_ns, 1e9 / real_ns);
}

bool IsClockSignal(const siginfo_t& info) {
  if (info.si_code == SI_TIMER) return info.si_value.sival_ptr == &timer_cookie;
  return info.si_code == POLL_IN &&
         perf_was_used.load(std::memory_order_relaxed);
}

bool ThreadClock::StartTimer(pid_t tid, int signal, int64_t period_ns) {
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event.sigev_value.sival_ptr = &timer_cookie;
  event._sigev_un._tid = tid;
  int timer = -1;
  if (syscall(SYS_timer_create, ThreadCpuClock(tid, CpuClock::kTicked), &event,
              &timer) != 0) {
    return false;
  }
  timer_ = timer;
  ArmTimer(period_ns);
  return true;
}

void ThreadClock::ArmTimer(int64_t period_ns) {
  const int64_t interval_ns = RealPeriodNs(Engine::kTimer, period_ns);
  timer_period_ns_ = interval_ns;
  // A random phase gives a thread shorter than the period its fair chance.
  const int64_t first_ns = 1 + HashValues(NowNs(), timer_) % interval_ns;
  const itimerspec times = {.it_interval = ToTimespec(interval_ns),
                            .it_value = ToTimespec(first_ns)};
  syscall(SYS_timer_settime, timer_, 0, &times, nullptr);
}

bool ThreadClock::AddPerf(pid_t tid, int signal, int64_t period_ns) {
  const int fd = OpenPerfEvent(tid, period_ns);
  if (fd < 0) return false;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const f_owner_ex owner = {.type = F_OWNER_TID, .pid = tid};
  if (fd + kSpareDescriptors >= limit.rlim_cur ||
      fcntl(fd, F_SETOWN_EX, &owner) != 0 || fcntl(fd, F_SETSIG, signal) != 0 ||
      fcntl(fd, F_SETFL, O_ASYNC) != 0) {
    close(fd);
    return false;
  }
  perf_was_used = true;
  perf_period_ns_ = period_ns;
  counted_system_ns_ = SystemTimeNs(tid);
  perf_fd_ = fd;
  ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
  return true;
}

void ThreadClock::SetPeriod(int64_t period_ns) {
  if (has_timer()) ArmTimer(period_ns);
  if (!has_perf()) return;
  uint64_t period = Detuned(period_ns);
  if (ioctl(perf_fd_, PERF_EVENT_IOC_PERIOD, &period) == 0) {
    perf_period_ns_ = period_ns;
  }
}

void ThreadClock::StopTimer() {
  if (has_timer()) syscall(SYS_timer_delete, timer_);
  timer_ = -1;
}

void ThreadClock::Stop() {
  StopTimer();
  if (has_perf()) close(perf_fd_.exchange(-1));
}

void ThreadClock::Forget() {
  timer_ = -1;
  perf_fd_ = -1;
}

int64_t ThreadClock::WeightOf(const siginfo_t& info) {
  if (info.si_code != SI_TIMER) {
    return perf_period_ns_.load(std::memory_order_relaxed);
  }
  if (!has_perf()) {
    return (int64_t{1} + info.si_overrun) *
           timer_period_ns_.load(std::memory_order_relaxed);
  }
  const int64_t system_ns = SystemTimeNs(0);
  const int64_t growth_ns =
      system_ns - counted_system_ns_.load(std::memory_order_relaxed);
  if (growth_ns <= 0) return 0;
  counted_system_ns_.store(system_ns, std::memory_order_relaxed);
  return growth_ns;
}

}  // namespace tickwell
