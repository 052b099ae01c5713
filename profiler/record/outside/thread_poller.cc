#include "profiler/record/outside/thread_poller.h"

#include <fcntl.h>

#include <cstdio>

#include "profiler/process/proc_files.h"

namespace tickwell {
namespace {

constexpr int64_t kSystemCheckGapNs = 50 * kMillisecondNs;
constexpr int64_t kShortestListingGapNs = 5 * kMillisecondNs;
constexpr int kTriesAtATornStack = 8;

// The time of a running thread is brought up to date only at the kernel's
// ticks. So a nanosecond is added for each time that it has started to run,
// which shows at once. Negative once the thread has ended.
int64_t CpuNsIn(const Descriptor& usage) {
  char text[96] = {};
  long cpu_ns = 0;
  long starts = 0;
  const bool is_read = pread(usage.get(), text, sizeof(text) - 1, 0) > 0 &&
                       sscanf(text, "%ld %*s %ld", &cpu_ns, &starts) == 2;
  return is_read ? cpu_ns + starts : -1;
}

}  // namespace

void ThreadPoller::PollThreads(bool is_last) {
  const int64_t now_ns = NowNs();
  if (!target_.has_own_capture() && may_have_new_threads_ &&
      now_ns >= next_listing_ns_) {
    const int64_t cpu_before_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
    const std::vector<pid_t> living = ListLivingThreads();
    may_have_new_threads_ = !settings_.reads_blocked;
    next_listing_ns_ =
        now_ns +
        std::max(kShortestListingGapNs,
                 50 * (ReadClock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns));
    for (const pid_t tid : living) target_.Thread(tid);
  }
  if (const uint64_t version = target_.threads_version();
      watched_version_ != version) {
    rounds_.NoteOtherWatches();
    WatchNewThreads();
    watched_version_ = version;
  }
  checks_system_time_ = settings_.counts_system_time &&
                        (is_last || now_ns >= next_system_check_ns_);
  if (checks_system_time_) next_system_check_ns_ = now_ns + kSystemCheckGapNs;
  if (!checks_system_time_ && !settings_.reads_blocked &&
      !settings_.reads_running)
    return;
  rounds_.NoteWalkersAdded(target_.code().view()->runtimes_found, watches_);
  may_have_new_threads_ |= rounds_.Run(watches_, *this, is_last);
  if (!std::exchange(has_ended_threads_, false)) return;
  rounds_.NoteOtherWatches();
  std::erase_if(watches_, [](const auto& row) { return row.second.has_ended; });
}

std::vector<pid_t> ThreadPoller::ListLivingThreads() {
  const auto known = target_.Threads();
  std::vector<pid_t> living = ListThreadsOf(target_.pid());
  std::ranges::sort(living);
  for (const auto& thread : known) {
    if (!std::ranges::binary_search(living, thread->tid))
      target_.EndThread(thread->tid);
  }
  return living;
}

void ThreadPoller::WatchNewThreads() {
  const pid_t pid = target_.pid();
  const bool is_first = watches_.empty();
  for (std::shared_ptr<TargetThread>& thread : target_.Threads()) {
    const auto watch = watches_.find(thread->tid);
    if (watch != watches_.end() && watch->second.thread == thread) continue;
    Descriptor usage(open(
        fmt::format("/proc/{}/task/{}/schedstat", pid, thread->tid).c_str(),
        O_RDONLY | O_CLOEXEC));
    const int64_t cpu_ns = CpuNsIn(usage);
    if (cpu_ns < 0) {
      if (target_.has_own_capture()) target_.EndThread(thread->tid);
      continue;
    }
    // A thread that is born later has been watched for all of its life.
    const auto stat = is_first && settings_.counts_system_time
                          ? ReadThreadStat(pid, thread->tid)
                          : std::nullopt;
    const pid_t tid = thread->tid;
    const OffCpuWatch off_cpu(thread->key, NowNs(), cpu_ns);
    watches_.insert_or_assign(
        tid, Watch{std::move(thread), std::move(usage), off_cpu, cpu_ns,
                   stat ? stat->system_ns : 0});
  }
}

int64_t ThreadPoller::ReadCpuNs(const Watch& watch) {
  return CpuNsIn(watch.usage);
}

int64_t ThreadPoller::ReadProcessCpuNs() const {
  return ReadClock(ProcessCpuClock(target_.pid()));
}

void ThreadPoller::Poll(Watch& watch) {
  if (settings_.wants_one_tick_each && watch.thread->first_sighting.load())
    return;
  const int64_t cpu_ns = ReadCpuNs(watch);
  if (cpu_ns < 0) {
    watch.has_ended = has_ended_threads_ = true;
    return;
  }
  if (checks_system_time_ &&
      std::exchange(watch.cpu_at_system_check_ns, cpu_ns) != cpu_ns)
    PaySystemTime(watch);
  if (settings_.reads_running) SampleRunning(watch, cpu_ns);
  if (!settings_.reads_blocked) return;
  watch.off_cpu.Poll(
      NowNs(), cpu_ns, settings_.period_ns, TW_STATE_OTHER,
      [&] { return LookAtBlocked(watch, cpu_ns); },
      [&](const CapturedTick& tick) { return Send(watch, tick); });
}

bool ThreadPoller::Send(Watch& watch, const CapturedTick& tick) {
  const bool is_new = tick.header.source == TickSource::kBlocked;
  if (is_new) watch.thread->NoteSighting(TickSource::kBlocked);
  return (settings_.wants_one_tick_each && !is_new) ||
         target_.Send(settings_.walker, *watch.thread, tick);
}

ThreadPosition ThreadPoller::PositionOf(const TargetThread& thread) const {
  return ParseThreadPosition(ReadProcFile(
      fmt::format("/proc/{}/task/{}/syscall", target_.pid(), thread.tid)));
}

std::optional<CapturedTick> ThreadPoller::LookAtBlocked(Watch& watch,
                                                        int64_t cpu_ns) {
  const ThreadPosition position = PositionOf(*watch.thread);
  if (position.state == ThreadPosition::kRunnable) return std::nullopt;
  Counts counts;
  counts[Count::kBlockedUnreadable] = 1;
  CapturedTick tick =
      position.pc == 0
          ? CapturedTick()
          : target_.Walk(settings_.walker, *watch.thread,
                         {.pc = position.pc, .sp = position.sp}, counts);
  // What was read of a thread that has since run may be torn.
  if (ReadCpuNs(watch) != cpu_ns || target_.code().is_gone()) {
    target_.Discard(settings_.walker, tick);
    return std::nullopt;
  }
  target_.stream().header().counts.Add(counts);
  tick.header.source = TickSource::kBlocked;
  tick.header.wait = position.wait;
  return tick;
}

// Time is owed until the thread is next found running. Its clock moves in
// steps, so one step is paid out over the polls that follow it.
void ThreadPoller::SampleRunning(Watch& watch, int64_t cpu_ns) {
  constexpr int64_t kMostOwedPeriods = 12;
  const int64_t owed_ns = cpu_ns - watch.paid_cpu_ns;
  TargetThread& thread = *watch.thread;
  if (owed_ns < settings_.period_ns ||
      PositionOf(thread).state == ThreadPosition::kBlocked)
    return;
  Counts counts;
  CapturedTick tick;
  for (int tries = 0; tries == 0 || (counts[Count::kWalkerDeclined] != 0 &&
                                     tries < kTriesAtATornStack);
       ++tries) {
    target_.Discard(settings_.walker, tick);
    tick = target_.Walk(settings_.walker, thread, {}, counts);
  }
  if (tick.frames.empty()) {
    target_.Discard(settings_.walker, tick);
    tick = Target::TickOf(Remark::kInexact);
    counts = {};
    counts[Count::kInexact] = 1;
  }
  const int64_t weight_ns = std::max(
      settings_.period_ns, owed_ns - kMostOwedPeriods * settings_.period_ns);
  watch.paid_cpu_ns += weight_ns;
  thread.NoteSighting(TickSource::kClock);
  SendRunning(thread, tick, weight_ns, counts);
}

void ThreadPoller::PaySystemTime(Watch& watch) {
  const std::optional<ProcessStat> stat =
      ReadThreadStat(target_.pid(), watch.thread->tid);
  if (!stat || stat->system_ns <= watch.paid_system_ns) return;
  SendRunning(
      *watch.thread, Target::TickOf(Remark::kSystemTime),
      stat->system_ns - std::exchange(watch.paid_system_ns, stat->system_ns));
}

void ThreadPoller::SendRunning(TargetThread& thread, CapturedTick tick,
                               int64_t weight_ns, const Counts& counts) {
  tick.header.time_ns = NowNs();
  tick.header.weight_ns = weight_ns;
  target_.Send(settings_.walker, thread, tick, counts);
}

}  // namespace tickwell
