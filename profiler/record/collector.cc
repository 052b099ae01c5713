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
  dispatcher_.AddSession(run->session.get());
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
  threads_.Configure(WantedSampling(now_ns));
  const std::vector<ThreadState*> ended =
      threads_.Scan(thread_.tid(), thread_.has_own_descriptors());
  bool any_run_ends = false;
  for (const auto& run : runs_) {
    if (!run->cpu_time_at_start_ns) run->cpu_time_at_start_ns = HostCpuNs();
    any_run_ends |= now_ns >= run->deadline_ns;
  }

  dispatcher_.Drain(any_run_ends || request.complete_files);
  for (ThreadState* thread : ended) {
    dispatcher_.ForgetThread(*thread);
    if (wall_) wall_->ForgetThread(thread->identity.serial);
  }
  threads_.Free(ended);

  if (flush_is_due || request.complete_files) {
    next_flush_ns_ = now_ns + kFlushGapNs;
    for (const auto& run : runs_) {
      Update(*run);
      run->session->FlushFile(request.complete_files);
    }
  }
  if (!request.complete_files && !any_run_ends) unwind::Maintain();
  drain_gap_ns_ = std::clamp(threads_.TakeChanged() ? 0 : 2 * drain_gap_ns_,
                             kShortestDrainGapNs, kLongestDrainGapNs);
  next_drain_ns_ = now_ns + drain_gap_ns_;
}

void Collector::PollBlockedThreads(int64_t now_ns) {
  const Sampling* fastest = nullptr;
  for (const auto& run : runs_) {
    if (run->session->options().wall &&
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
    if (!run->sampling.engine || host_took_signal_ ||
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

void Collector::Update(Run& run) {
  const int64_t cpu_ns = HostCpuNs();
  run.session->Update(
      NowNs(),
      std::max<int64_t>(0, cpu_ns - run.cpu_time_at_start_ns.value_or(cpu_ns)));
}

void Collector::Finish(Run& run) {
  dispatcher_.RemoveSession(run.session.get());
  try {
    Update(run);
    run.session->FlushFile(/*complete=*/true);
    run.file_status = run.session->file_status();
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
    static_cast<void>(run->session.release());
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
  threads_.StopSampling();
}

}  // namespace tickwell
