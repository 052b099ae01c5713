#include "profiler/record/collector.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "profiler/record/capture/signal_handler.h"
#include "profiler/record/capture/toggle_signal.h"
#include "profiler/record/guest.h"
#include "profiler/record/os/call_filter.h"
#include "profiler/unwind/upkeep.h"

namespace tickwell {
namespace {

// Waking costs more than the work, so the collector wakes often only while
// threads come and go. A ring that fills up wakes it too.
constexpr int64_t kShortestDrainGapNs = 10 * kMillisecondNs;
constexpr int64_t kLongestDrainGapNs = 100 * kMillisecondNs;

// Nothing if the run has no live file, or that has now failed.
std::optional<ProfileUpdate> TakeUpdate(Run& run, Session& session) {
  if (!run.file) return std::nullopt;
  try {
    return session.TakeUpdate();
  } catch (const std::bad_alloc&) {
    run.file->FailForLackOfMemory();
    return std::nullopt;
  }
}

// Completes and files the run's one file, or its open window.
void CloseFile(Run& run, const std::optional<ProfileUpdate>& update,
               const Profile& whole) {
  if (update) run.file->Write(*update, /*complete=*/true);
  if (run.file) run.file->Close();
  Status closed = run.rotation ? run.rotation->Close(whole, run.file)
                  : run.file   ? run.file->status()
                               : Status();
  if (!closed) run.file_status = std::move(closed);
}

}  // namespace

void Collector::Add(std::shared_ptr<Run> run) {
  runs_.reserve(runs_.size() + 1);
  if (run->is_open) stream_.replayer().AddSession(run->session.get());
  run->is_done = false;
  runs_.push_back(std::move(run));
  has_new_run_ = is_recording_ = true;
}

template <typename Visit>
void Collector::ForEachRun(Visit visit) {
  // Only a step takes runs out, so each stays while the list grows.
  for (size_t i = 0; i < runs_in_step_; ++i) {
    std::unique_lock lock(stream_.mutex());
    Run& run = *runs_[i];
    lock.unlock();
    visit(run);
  }
}

std::optional<int64_t> Collector::Step(Request request) {
  {
    const std::lock_guard lock(stream_.mutex());
    runs_in_step_ = runs_.size();
    if (runs_.empty()) return std::nullopt;
    if (std::exchange(has_new_run_, false)) {
      host_took_signal_ = false;
      drain_gap_ns_ = next_drain_ns_ = next_flush_ns_ = 0;
    }
  }
  const int64_t now_ns = NowNs();
  bool any_run_ends = false;
  ForEachRun([&](Run& run) {
    any_run_ends |= run.is_ending =
        request.stop_all || now_ns >= run.deadline_ns;
  });
  try {
    const bool is_due =
        request.is_urgent || any_run_ends || now_ns >= next_drain_ns_;
    if (is_due) FollowHost(now_ns);
    PollBlockedThreads(any_run_ends);
    if (is_due) Collect(request, any_run_ends, now_ns);
  } catch (const std::bad_alloc&) {
    Channel::Of(ChannelId::kOwn).Add(Count::kOutOfMemory);
    next_drain_ns_ = now_ns + kLongestDrainGapNs;
  }
  // Outside the try: a profile must stop even when memory has run out.
  ForEachRun([&](Run& run) {
    if (run.is_ending) return Finish(run);
    next_drain_ns_ =
        std::min({next_drain_ns_, run.deadline_ns.load(), run.window_end_ns});
  });

  const std::lock_guard lock(stream_.mutex());
  if (any_run_ends) {
    std::erase_if(runs_, [](const auto& run) {
      run->is_done = run->is_ending;
      return run->is_ending;
    });
    next_drain_ns_ = 0;  // The others may want a slower clock.
    StopIfIdle();
  }
  if (runs_.empty()) return std::nullopt;
  return std::min(next_drain_ns_, blocked_.next_poll_ns());
}

void Collector::HandOver() {
  ThreadTable::Get().DropPerf();
  blocked_.Stop();
  earlier_threads_cpu_ns_ += ReadClock(CLOCK_THREAD_CPUTIME_ID);
}

void Collector::FollowHost(int64_t now_ns) {
  if (now_ns >= next_flush_ns_) CheckOnHost();
  ApplySettings();
  threads_changed_ = ThreadTable::Get().Scan(threads_.tids());
  const CollectorThread& thread = threads_.collector;
  if (thread.tid() == 0) return;
  // A filter that came after the start may kill for perf_event_open.
  bool is_safe = !HasCallFilter();
  ForEachRun([&](const Run& run) {
    is_safe |= run.settings.has_tried_perf_under_filter;
  });
  ThreadTable::Get().OfferPerf(thread.has_own_descriptors() && is_safe);
}

void Collector::CheckOnHost() {
  const bool is_alone =
      threads_.collector.tid() != 0 &&
      !ThreadTable::Get().AnyHostThreadRemains(threads_.tids(), true);
  ForEachRun([&](Run& run) {
    // After the host's last thread, this one would keep the process alive.
    if (is_alone) run.deadline_ns = 0;
    const Sampling& sampling = run.settings.sampling;
    if (sampling.engine == Engine::kPerf) {
      shortest_perf_period_ns_ = RealPeriodNs(Engine::kPerf, 0);
    }
    if (!sampling.engine || TickHandlerIsInstalled(sampling.signal)) return;
    host_took_signal_ = true;
    Warn(run,
         fmt::format(
             "sampling stopped because the program set its own handler for "
             "signal {}; choose another signal",
             sampling.signal));
  });
}

void Collector::ApplySettings() {
  std::optional<Sampling> wanted;
  uint32_t allocation_interval = 0;
  bool takes_locks = false;
  bool takes_tasks = false;
  ForEachRun([&](Run& run) {
    const RunSettings& settings = run.settings;
    run.is_on =
        settings.toggle_signal == 0 ||
        (CountToggles(settings.toggle_signal) - run.toggles_at_start) % 2 == 1;
    if (run.is_on) {
      allocation_interval =
          std::max(allocation_interval, settings.allocation_interval);
      takes_locks |= settings.modes.lock;
      takes_tasks |= settings.modes.tasks;
    }
    Sampling sampling = settings.sampling;
    // perf drops a tick that comes while the kernel delivers another clock's,
    // so two clocks of one period must not stay in step.
    if (settings.may_be_recorded)
      sampling.periods.perf_ns += sampling.periods.perf_ns / 16;
    if (!run.is_on || run.is_ending || host_took_signal_)
      sampling.engine.reset();
    if (!wanted ||
        (sampling.engine &&
         (!wanted->engine || sampling.period_ns() < wanted->period_ns()))) {
      wanted = sampling;
    }
    const std::lock_guard lock(stream_.mutex());
    stream_.replayer().LimitMemory(size_t{settings.memory_limit_mb} << 20);
  });
  if (wanted->engine == Engine::kPerf) {
    wanted->periods.perf_ns =
        std::max(wanted->periods.perf_ns, shortest_perf_period_ns_);
  }
  ThreadTable::Get().Configure(ChannelId::kOwn, *wanted);
  Channel& channel = Channel::Of(ChannelId::kOwn);
  channel.takes_allocations = allocation_interval != 0;
  channel.takes_locks = takes_locks;
  const std::lock_guard lock(stream_.mutex());
  // What is known of tasks is from before a gap in their reports.
  if (takes_tasks && !channel.takes_tasks) stream_.replayer().ForgetTasks();
  channel.takes_tasks = takes_tasks;
  allocations_.SetInterval(allocation_interval != 0
                               ? allocation_interval
                               : guest::AllocationInterval());
}

void Collector::PollBlockedThreads(bool is_last) {
  const Sampling* fastest = nullptr;
  ForEachRun([&](const Run& run) {
    const Sampling& sampling = run.settings.sampling;
    if (run.is_on && run.settings.modes.wall &&
        (fastest == nullptr || sampling.period_ns() < fastest->period_ns())) {
      fastest = &sampling;
    }
  });
  if (fastest == nullptr || threads_.collector.tid() == 0)
    return blocked_.Stop();
  blocked_.Poll(*fastest, is_last);
}

void Collector::Collect(Request request, bool any_run_ends, int64_t now_ns) {
  {
    const std::lock_guard lock(stream_.mutex());
    for (const auto& run : runs_) {
      if (!run->cpu_time_at_start_ns) run->cpu_time_at_start_ns = HostCpuNs();
    }
    stream_.Drain(any_run_ends || request.complete_files);
  }
  const bool flushes = now_ns >= next_flush_ns_ || request.complete_files;
  if (flushes) next_flush_ns_ = now_ns + kFlushGapNs;
  ForEachRun([&](Run& run) {
    if (run.is_ending) return;
    const bool has_turned =
        run.rotation && TurnWindow(run, request.complete_files);
    if (flushes && !has_turned) Flush(run, request.complete_files);
  });
  if (!request.complete_files && !any_run_ends) unwind::Maintain();
  drain_gap_ns_ = std::clamp(threads_changed_ ? 0 : 2 * drain_gap_ns_,
                             kShortestDrainGapNs, kLongestDrainGapNs);
  next_drain_ns_ = now_ns + drain_gap_ns_;
}

// Both windows share one reading of each clock, and the ticks that are still in
// the ring go to the new one. So nothing falls between them.
bool Collector::TurnWindow(Run& run, bool ends_early) {
  const int64_t now_ns = NowNs();
  const bool was_open = run.is_open;
  const bool stays = run.is_on && !ends_early && now_ns < run.window_end_ns;
  if (was_open ? stays : !run.is_on) return false;

  int64_t start_unix_ns = 0;
  {
    const std::lock_guard lock(stream_.mutex());
    const int64_t cpu_ns = HostCpuNs();
    std::unique_ptr<Session> next = run.session->MakeSuccessor(now_ns);
    stream_.replayer().PayTasksUntil(now_ns);
    Update(run, now_ns, cpu_ns);
    if (run.is_on) stream_.replayer().AddSession(next.get());
    stream_.replayer().RemoveSession(run.session.get());
    start_unix_ns = next->options().recording.start_unix_ns;
    run.closing = std::exchange(run.session, std::move(next));
    run.cpu_time_at_start_ns = cpu_ns;
    run.is_open = run.is_on;
  }
  run.window_end_ns = run.is_on ? run.rotation->NextEndNs() : INT64_MAX;

  if (was_open) {
    Status earlier = std::exchange(run.file_status, {});
    try {
      const std::optional<ProfileUpdate> update = TakeUpdate(run, *run.closing);
      CloseFile(run, update, std::move(*run.closing).Finish());
    } catch (const std::bad_alloc&) {
      run.file_status = tl::unexpected(Error{"out of memory"});
    }
    if (run.file_status) {
      run.file_status = std::move(earlier);
    } else {
      Warn(run, "the window before this one was lost: " +
                    run.file_status.error().message);
    }
  }
  run.closing = nullptr;
  run.file.reset();
  if (run.is_on) run.file = run.rotation->Open(start_unix_ns);
  return true;
}

void Collector::Flush(Run& run, bool complete) {
  if (!run.file) return;
  std::unique_lock lock(stream_.mutex());
  Update(run);
  const std::optional<ProfileUpdate> update = TakeUpdate(run, *run.session);
  lock.unlock();
  if (update) run.file->Write(*update, complete);
}

void Collector::Finish(Run& run) {
  try {
    std::unique_lock lock(stream_.mutex());
    stream_.replayer().PayTasksUntil(NowNs());
    stream_.replayer().RemoveSession(run.session.get());
    const absl::Cleanup stopper = [&] {
      if (lock.owns_lock()) run.closing = std::move(run.session);
    };
    Update(run);
    const std::optional<ProfileUpdate> update = TakeUpdate(run, *run.session);
    run.result = std::move(*run.session).Finish();
    run.closing = std::move(run.session);
    lock.unlock();
    if (run.is_open) CloseFile(run, update, run.result);
  } catch (const std::bad_alloc&) {
    run.file_status = tl::unexpected(Error{"out of memory"});
    if (run.file) run.file->Close();
  }
  run.closing = nullptr;
}

void Collector::Warn(Run& run, const std::string& warning) {
  const std::lock_guard lock(stream_.mutex());
  run.session->Warn(warning);
}

int64_t Collector::HostCpuNs() const {
  const pid_t collector = threads_.collector.tid();
  const int64_t own_ns =
      collector == 0 ? 0
                     : ReadClock(ThreadCpuClock(collector, CpuClock::kExact));
  return ReadClock(CLOCK_PROCESS_CPUTIME_ID) - own_ns - earlier_threads_cpu_ns_;
}

Profile Collector::Snapshot(Run& run) {
  if (run.session == nullptr) return run.result;
  stream_.Drain();
  stream_.replayer().PayTasksUntil(NowNs());
  Update(run);
  return run.session->Snapshot();
}

void Collector::Update(Run& run, int64_t now_ns, int64_t cpu_ns) {
  if (!run.is_open) return;
  run.session->Update(
      now_ns,
      std::max<int64_t>(0, cpu_ns - run.cpu_time_at_start_ns.value_or(cpu_ns)));
}

void Collector::AbandonRuns() {
  for (const auto& run : runs_) {
    stream_.replayer().RemoveSession(run->session.get());
    // Freeing it would copy every page that the child shares with its parent.
    // It stays in reach, or the host's leak checker would fail the child.
    run->abandoned = std::move(run->session);
    run->abandoned_earlier = std::exchange(last_abandoned_, run);
    // The parent's step may have been changing it.
    new (&run->file_status) Status();
    run->is_done = true;
  }
  runs_.clear();
  blocked_.Abandon();
  StopIfIdle();
}

void Collector::StopIfIdle() {
  if (!runs_.empty()) return;
  is_recording_ = false;
  blocked_.Stop();
  Channel& channel = Channel::Of(ChannelId::kOwn);
  channel.takes_allocations = channel.takes_locks = channel.takes_tasks = false;
  allocations_.SetInterval(guest::AllocationInterval());
  ThreadTable::Get().StopSampling(ChannelId::kOwn);
  stream_.replayer().ForgetTicks();
}

}  // namespace tickwell
