#include "profiler/record/os/linux_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "profiler/record/os/call_filter.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/unwind/registers.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell {
namespace {

// The collector needs a few for /proc and its files.
constexpr rlim_t kSpareDescriptors = 8;

// While perf's ticks account for a thread's time, its timer has no system time
// to carry. So it is slowed down, within a budget for what that may miss.
constexpr int kTicksBetweenReviews = 16;
constexpr int64_t kLongestStride = 8;
constexpr int64_t kCpuNsPerUnplacedNs = 66;

// Their addresses tell our timers' signals from the host's.
char timer_cookies[kClockOwners];

int64_t KernelTickNs() {
  timespec resolution = {};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return resolution.tv_nsec;
}

// Past its limit, the kernel silences an event until its next tick, and that
// time would be in no sample. It counts within single ticks, hence the margin.
int64_t ShortestPerfPeriodNs() {
  const int64_t limit_hz = std::atoll(
      ReadProcFile("/proc/sys/kernel/perf_event_max_sample_rate").c_str());
  const int64_t safe_hz =
      limit_hz - 2 * kSecondNs / std::max<int64_t>(KernelTickNs(), 1);
  return kSecondNs / (limit_hz <= 0
                          ? kMaxFrequencyHz
                          : std::clamp(std::max(safe_hz, limit_hz / 4),
                                       int64_t{1}, kMaxFrequencyHz));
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
  const auto open = [&] {
    return syscall(SYS_perf_event_open, &event, tid, -1, -1,
                   PERF_FLAG_FD_CLOEXEC);
  };
  event.remove_on_exec = 1;
  if (const int fd = open(); fd >= 0 || errno != EINVAL) return fd;
  event.remove_on_exec = 0;  // Before Linux 5.13.
  return open();
}

// The signals carry the number by which they were asked for.
bool AskForSignals(int fd, int alias) {
  if (alias < 0) return fcntl(fd, F_SETFL, O_ASYNC) == 0;
  const int kept = fcntl(alias, F_DUPFD_CLOEXEC, 0);
  if (kept < 0) return false;
  const bool is_set = dup3(fd, alias, O_CLOEXEC) == alias &&
                      fcntl(alias, F_SETFL, O_ASYNC) == 0;
  dup3(kept, alias, O_CLOEXEC);
  close(kept);
  return is_set;
}

// A kernel tick between the two readings can only lower the result, and the
// next call makes up for that.
SIGNAL_SAFE int64_t SystemTimeNs() {
  const int64_t all = ReadClock(ThreadCpuClock(0, CpuClock::kTicked));
  return all - ReadClock(ThreadCpuClock(0, CpuClock::kTickedUser));
}

}  // namespace

const char* EngineName(Engine engine) {
  return engine == Engine::kPerf ? "perf" : "timer";
}

Status CheckPerfAllowed() {
  if (HasCallFilter() &&
      !SurvivesInACopy([] { OpenPerfEvent(0, kMillisecondNs); })) {
    return Fail(
        "the perf engine is not available: a seccomp filter forbids "
        "perf_event_open, or a trial of it in a child process");
  }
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
  return std::max(requested_ns, engine == Engine::kPerf ? ShortestPerfPeriodNs()
                                                        : KernelTickNs());
}

ClockPeriods RealPeriods(Engine engine, int64_t requested_ns) {
  const int64_t period_ns = RealPeriodNs(engine, requested_ns);
  return {RealPeriodNs(Engine::kTimer, period_ns), period_ns};
}

std::string DescribeRateShortfall(Engine engine, int64_t requested_ns) {
  const int64_t real_ns = RealPeriodNs(engine, requested_ns);
  if (real_ns == requested_ns) return {};
  return fmt::format(
      "the {} engine cannot give {:.0f} Hz; sampling at {:.0f} Hz",
      EngineName(engine), 1e9 / requested_ns, 1e9 / real_ns);
}

int OpenPerfClock(pid_t tid, int signal, int64_t period_ns, int alias) {
  const int fd = OpenPerfEvent(tid, period_ns);
  if (fd < 0) return -1;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const f_owner_ex owner = {.type = F_OWNER_TID, .pid = tid};
  if (fd + kSpareDescriptors >= limit.rlim_cur ||
      fcntl(fd, F_SETOWN_EX, &owner) != 0 || fcntl(fd, F_SETSIG, signal) != 0 ||
      !AskForSignals(fd, alias) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0) {
    close(fd);
    return -1;
  }
  return fd;
}

bool SetPerfPeriod(int fd, int64_t period_ns) {
  uint64_t period = Detuned(period_ns);
  return ioctl(fd, PERF_EVENT_IOC_PERIOD, &period) == 0;
}

std::optional<size_t> OwnerOfTimer(const siginfo_t& info) {
  const size_t owner = reinterpret_cast<uintptr_t>(info.si_value.sival_ptr) -
                       reinterpret_cast<uintptr_t>(timer_cookies);
  if (info.si_code != SI_TIMER || owner >= kClockOwners) return std::nullopt;
  return owner;
}

bool ThreadClock::StartTimer(pid_t tid, int signal, ClockPeriods periods,
                             size_t owner) {
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event.sigev_value.sival_ptr = &timer_cookies[owner];
  event._sigev_un._tid = tid;
  int timer = -1;
  if (unwind::RawSyscall(SYS_timer_create,
                         ThreadCpuClock(tid, CpuClock::kTicked),
                         reinterpret_cast<uintptr_t>(&event),
                         reinterpret_cast<uintptr_t>(&timer)) != 0) {
    return false;
  }
  signal_ = signal;
  timer_ = timer;
  SetPeriods(periods);
  return true;
}

void ThreadClock::SetPeriods(ClockPeriods periods) {
  timer_period_ns_ = periods.timer_ns;
  perf_period_ns_ = periods.perf_ns;
  hears_perf_ = false;
  stride_ = 1;
  // A random phase gives a thread shorter than the period its fair chance.
  ArmTimer(1 + HashValues(NowNs(), timer_.load()) %
                   std::max<int64_t>(periods.timer_ns, 1),
           periods.timer_ns);
}

void ThreadClock::ArmTimer(int64_t first_ns, int64_t interval_ns) {
  const itimerspec times = {.it_interval = ToTimespec(interval_ns),
                            .it_value = ToTimespec(first_ns)};
  if (const int timer = timer_; timer >= 0) {
    unwind::RawSyscall(SYS_timer_settime, timer, 0,
                       reinterpret_cast<uintptr_t>(&times));
  }
}

void ThreadClock::StopTimer() {
  if (const int timer = timer_.exchange(-1); timer >= 0) {
    unwind::RawSyscall(SYS_timer_delete, timer);
  }
}

bool ThreadClock::AddPerf(pid_t tid) {
  perf_fd_ = OpenPerfClock(tid, signal_, perf_period_ns_);
  return perf_fd_ >= 0;
}

void ThreadClock::UpdatePerfPeriod() {
  if (perf_fd_ >= 0 && !SetPerfPeriod(perf_fd_, perf_period_ns_)) DropPerf();
}

void ThreadClock::DropPerf() {
  if (perf_fd_ >= 0) close(perf_fd_.exchange(-1));
  ExpectNoPerfTicks();
}

void ThreadClock::Stop() {
  StopTimer();
  DropPerf();
}

void ThreadClock::Forget() {
  timer_ = -1;
  perf_fd_ = -1;
}

int64_t ThreadClock::WeightOf(const siginfo_t& info) {
  const bool hears_perf = hears_perf_.load(std::memory_order_relaxed);
  if (info.si_code == SI_TIMER) {
    if (hears_perf) return WeighSystemTime();
    const int64_t period_ns = timer_period_ns_.load(std::memory_order_relaxed);
    if (stride_.load(std::memory_order_relaxed) != 1) {
      stride_ = 1;
      ArmTimer(period_ns, period_ns);
    }
    return (int64_t{1} + info.si_overrun) * period_ns;
  }
  if (hears_perf) [[likely]] {
    const int64_t period_ns = perf_period_ns_.load(std::memory_order_relaxed);
    perf_ns_since_review_ += period_ns;
    return period_ns;
  }
  // The timer has stood for all of the time up to here.
  hears_perf_ = true;
  counted_system_ns_ = SystemTimeNs();
  first_cpu_ns_ = reviewed_cpu_ns_ = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  perf_ns_since_review_ = unplaced_ns_ = ticks_since_review_ = 0;
  return 0;
}

int64_t ThreadClock::WeighSystemTime() {
  if (stride_ != 1) return ReviewStride();
  const int64_t growth_ns =
      std::max<int64_t>(0, SystemTimeNs() - counted_system_ns_);
  counted_system_ns_ += growth_ns;
  if (++ticks_since_review_ == kTicksBetweenReviews) ReviewStride();
  return growth_ns;
}

// Returns the system time that a slowed timer can place: that of a call so long
// that this tick must have come at its end.
int64_t ThreadClock::ReviewStride() {
  const int64_t period_ns = timer_period_ns_;
  const int64_t cpu_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  const int64_t missed_ns = cpu_ns - std::exchange(reviewed_cpu_ns_, cpu_ns) -
                            std::exchange(perf_ns_since_review_, 0);
  ticks_since_review_ = 0;
  const int stride = stride_;
  const bool was_one_call = stride != 1 && missed_ns >= stride * period_ns;
  if (stride != 1 && !was_one_call) unplaced_ns_ += missed_ns;

  const int64_t budget_ns = (cpu_ns - first_cpu_ns_) / kCpuNsPerUnplacedNs -
                            std::max<int64_t>(unplaced_ns_, 0);
  const int next =
      missed_ns > 2 * perf_period_ns_
          ? 1
          : std::clamp(budget_ns / period_ns, int64_t{1}, kLongestStride);
  if (next != stride) {
    stride_ = next;
    ArmTimer(next * period_ns, next * period_ns);
    if (next == 1) counted_system_ns_ = SystemTimeNs();
  }
  return was_one_call ? missed_ns : 0;
}

}  // namespace tickwell
