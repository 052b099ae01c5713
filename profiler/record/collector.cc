#include "profiler/record/collector.h"

#include <algorithm>

#include "profiler/record/signal_handler.h"
#include "profiler/unwind/upkeep.h"

namespace tickwell {
namespace {

// Waking costs more than the work, so the collector wakes often only while
// threads come and go. A ring that fills up wakes it too.
constexpr int64_t kShortestDrainGapNs = 10 * kMillisecondNs;
constexpr int64_t kLongestDrainGapNs = 100 * kMillisecondNs;
constexpr int64_t kFlushGapNs = 450 * kMillisecondNs;

}  // namespace

void Collector::Add(std::shared_ptr<Run> run) {
  runs_.reserve(runs_.size() + 1);
  if (run->is_open()) dispatcher_.AddSession(run->session.get());
  runs_.push_back(std::move(run));
  host_took_signal_ = false;
  drain_gap_ns_ = next_drain_ns_ = next_flush_ns_ = 0;
}

std::optional<int64_t> Collector::Step(Request request) {
  const int64_t now_ns = NowNs();
  if (request.stop_all) {
    for (const auto& run : runs_) run->deadline_ns = 0;
  }
  try {
    if (request.is_urgent || now_ns >= next_drain_ns_) Collect(request, now_ns);
    PollBlockedThreads(now_ns);
  } catch (const std::bad_alloc&) {
    ProcessCounts().Add(Count::kOutOfMemory);
    next_drain_ns_ = next_poll_ns_ = now_ns + kLongestDrainGapNs;
  }
  // Outside the try: a profile must stop even when memory has run out.
  for (const auto& run : runs_) {
    if (now_ns >= run->deadline_ns) Finish(*run);
    next_drain_ns_ = std::min(next_drain_ns_, run->deadline_ns);
  }
  ForgetFinishedRuns();
  if (runs_.empty()) return std::nullopt;
  return wall_ ? std::min(next_drain_ns_, next_poll_ns_) : next_drain_ns_;
}

void Collector::Collect(Request request, int64_t now_ns) {
  if (runs_.empty()) return;
  const bool flush_is_due = now_ns >= next_flush_ns_;
  if (flush_is_due) CheckOnHost();
  ApplySettings(now_ns);
  const std::vector<ThreadState*> ended =
      threads_.Scan(thread_.tid(), thread_.has_own_descriptors());
  bool any_run_ends = false;
  for (const auto& run : runs_) {
    if (!run->cpu_time_at_start_ns) run->cpu_time_at_start_ns = HostCpuNs();
    any_run_ends |= now_ns >= run->deadline_ns;
  }

  if (any_run_ends) next_poll_ns_ = 0;  // For the time since the last poll.
  dispatcher_.Drain(any_run_ends || request.complete_files);
  for (ThreadState* thread : ended) {
    dispatcher_.ForgetThread(*thread);
    if (wall_) wall_->ForgetThread(thread->identity.serial);
  }
  threads_.Free(ended);

  if (flush_is_due || request.complete_files)
    next_flush_ns_ = now_ns + kFlushGapNs;
  for (const auto& run : runs_) {
    const bool has_turned = run->rotation && now_ns < run->deadline_ns &&
                            TurnWindow(*run, request.complete_files);
    if ((flush_is_due || request.complete_files) && !has_turned) {
      Update(*run);
      run->session->FlushFile(request.complete_files);
    }
  }
  if (!request.complete_files && !any_run_ends) unwind::Maintain();
  drain_gap_ns_ = std::clamp(threads_.TakeChanged() ? 0 : 2 * drain_gap_ns_,
                             kShortestDrainGapNs, kLongestDrainGapNs);
  next_drain_ns_ = now_ns + drain_gap_ns_;
  for (const auto& run : runs_) {
    if (run->rotation)
      next_drain_ns_ = std::min(next_drain_ns_, run->rotation->end_ns());
  }
}

void Collector::ApplySettings(int64_t now_ns) {
  uint32_t allocation_interval = 0;
  for (const auto& run : runs_) {
    if (run->rotation) run->rotation->ReadSignal();
    if (run->is_on() &&
        run->session->options().source == TickSource::kAllocation) {
      allocation_interval = run->sampling.allocation_interval;
    }
  }
  const Sampling sampling = WantedSampling(now_ns);
  threads_.Configure(sampling);
  allocations_.SetInterval(allocation_interval);
  dispatcher_.LimitMemory(size_t{sampling.memory_limit_mb} << 20);
}

// Both windows share one reading of each clock, and the ticks that are still in
// the rings go to the new one. So nothing falls between them.
bool Collector::TurnWindow(Run& run, bool ends_early) {
  Rotation& rotation = *run.rotation;
  const int64_t now_ns = NowNs();
  const bool stays =
      rotation.is_on() && !ends_early && now_ns < rotation.end_ns();
  if (rotation.is_open() ? stays : !rotation.is_on()) return false;
  const int64_t cpu_ns = HostCpuNs();
  std::unique_ptr<Session> session = run.session->MakeSuccessor(now_ns);
  Update(run, now_ns, cpu_ns);
  dispatcher_.RemoveSession(run.session.get());
  std::swap(session, run.session);
  run.cpu_time_at_start_ns = cpu_ns;
  if (rotation.is_open()) {
    if (Status closed = rotation.Close(*session); !closed) {
      run.file_status = std::move(closed);
      run.session->Warn("the window before this one was lost: " +
                        run.file_status.error().message);
    }
  }
  if (rotation.is_on()) {
    rotation.Open(*run.session);
    dispatcher_.AddSession(run.session.get());
  }
  return true;
}

void Collector::PollBlockedThreads(int64_t now_ns) {
  const Sampling* fastest = nullptr;
  for (const auto& run : runs_) {
    if (run->is_on() && run->session->options().wall &&
        (fastest == nullptr || run->sampling.period_ns < fastest->period_ns)) {
      fastest = &run->sampling;
    }
  }
  if (fastest == nullptr) return wall_.reset();
  if (now_ns < next_poll_ns_) return;
  if (!wall_) wall_.emplace(registry_, dispatcher_, fastest->max_depth);

  const int64_t cpu_before_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  dispatcher_.Drain();
  wall_->Poll(threads_.List(), fastest->period_ns);
  const int64_t cost_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
  next_poll_ns_ = now_ns + std::max(fastest->period_ns,
                                    cost_ns * 100 / fastest->overhead_percent);
}

void Collector::CheckOnHost() {
  for (const auto& run : runs_) {
    if (run->sampling.engine && !TickHandlerIsInstalled(run->sampling.signal)) {
      host_took_signal_ = true;
      run->session->Warn(fmt::format(
          "sampling stopped because the program set its own handler for signal "
          "{}; choose another signal",
          run->sampling.signal));
    }
  }
  // After the host's last pthread_exit, this thread would keep the process
  // alive.
  if (thread_.tid() != 0 && !threads_.AnyHostThreadRemains(thread_.tid())) {
    for (const auto& run : runs_) run->deadline_ns = 0;
  }
}

Sampling Collector::WantedSampling(int64_t now_ns) const {
  Sampling wanted = runs_.front()->sampling;
  wanted.engine.reset();
  for (const auto& run : runs_) {
    if (!run->sampling.engine || !run->is_on() || host_took_signal_ ||
        now_ns >= run->deadline_ns) {
      continue;
    }
    if (!wanted.engine || run->sampling.period_ns < wanted.period_ns) {
      wanted = run->sampling;
    }
  }
  return wanted;
}

int64_t Collector::HostCpuNs() const {
  const pid_t collector = thread_.tid();
  const int64_t own_ns =
      collector == 0 ? 0
                     : ReadClock(ThreadCpuClock(collector, CpuClock::kExact));
  return ReadClock(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
}

Profile Collector::Snapshot(Run& run) {
  if (run.session == nullptr) return run.result;
  dispatcher_.Drain();
  Update(run);
  return run.session->Snapshot();
}

void Collector::Update(Run& run, int64_t now_ns, int64_t cpu_ns) {
  if (!run.is_open()) return;
  run.session->Update(
      now_ns,
      std::max<int64_t>(0, cpu_ns - run.cpu_time_at_start_ns.value_or(cpu_ns)));
}

void Collector::Finish(Run& run) {
  dispatcher_.RemoveSession(run.session.get());
  try {
    Update(run);
    if (!run.rotation) {
      run.session->FlushFile(/*complete=*/true);
      run.file_status = run.session->file_status();
    } else if (run.rotation->is_open()) {
      if (Status closed = run.rotation->Close(*run.session); !closed)
        run.file_status = std::move(closed);
    }
    run.result = std::move(*run.session).Finish();
  } catch (const std::bad_alloc&) {
    run.file_status = tl::unexpected(Error{"out of memory"});
  }
  run.session = nullptr;
}

void Collector::AbandonRuns() {
  for (const auto& run : runs_) {
    dispatcher_.RemoveSession(run->session.get());
    // Freeing it would copy every page that the child shares with its parent.
    // It stays in reach, or the host's leak checker would fail the child.
    run->abandoned = std::move(run->session);
    run->abandoned_earlier = std::exchange(last_abandoned_, run);
  }
  ForgetFinishedRuns();
}

void Collector::ForgetFinishedRuns() {
  if (std::erase_if(runs_, [](const auto& run) { return !run->session; }) ==
      0) {
    return;
  }
  next_drain_ns_ = 0;  // The others may want a slower clock.
  if (!runs_.empty()) return;
  dispatcher_.DropWaitingTicks();
  wall_.reset();
  allocations_.SetInterval(0);
  threads_.StopSampling();
}

}  // namespace tickwell
