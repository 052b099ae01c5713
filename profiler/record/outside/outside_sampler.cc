#include "profiler/record/outside/outside_sampler.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <set>

#include "profiler/process/proc_files.h"

namespace tickwell {
namespace {

using Running = OutsideOptions::Running;

constexpr int64_t kIdlePollGapNs = 20 * kMillisecondNs;
constexpr size_t kComparedStackBytes = 2048;
// Polling takes at most one part in this many of a processor.
constexpr int64_t kPollingShare = 10;

// Since Linux 6.12 a thread with a short slice preempts others as it wakes.
void AskToPreempt() {
  struct {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns;
    uint64_t unused[2];
  } request = {.size = sizeof(request),
               .policy = SCHED_OTHER,
               .nice = getpriority(PRIO_PROCESS, 0),
               .slice_ns = 100'000};
  syscall(SYS_sched_setattr, 0, &request, 0);
}

void StayOn(int processor) {
  cpu_set_t processors = {};
  CPU_SET(processor, &processors);
  sched_setaffinity(0, sizeof(processors), &processors);
}

bool HasSameStack(Target& target, const PerfSample& sample, size_t bytes) {
  std::byte now[kComparedStackBytes];
  const size_t size = std::min(bytes, sample.stack.size());
  return target.code().Read(unwind::RegistersOf(sample.context).sp, now,
                            size) &&
         std::equal(now, now + size, sample.stack.begin());
}

// Whether the thread left its processor without running on in its own code.
bool LeftAtOnce(Target& target, const PerfSample& sample, int64_t delay_ns) {
  constexpr int64_t kUsualDelayNs = 50'000;
  constexpr int64_t kLongestDelayNs = 250'000;
  // The kernel may go on for long, and may fill buffers on the stack.
  if (sample.is_in_kernel) return HasSameStack(target, sample, 128);
  // With cold caches, as at a low rate, the interrupt alone may take longer.
  return delay_ns <= kUsualDelayNs ||
         (delay_ns <= kLongestDelayNs &&
          HasSameStack(target, sample, kComparedStackBytes));
}

}  // namespace

Result<std::unique_ptr<OutsideSampler>> OutsideSampler::Create(
    const OutsideOptions& options) {
  if (options.running != Running::kByPerf)
    return std::make_unique<OutsideSampler>(options, nullptr);
  Result<std::unique_ptr<PerfRings>> rings = PerfRings::Open(options.period_ns);
  TW_RETURN_IF_ERROR(rings);
  return std::make_unique<OutsideSampler>(options, std::move(*rings));
}

OutsideSampler::OutsideSampler(const OutsideOptions& options,
                               std::unique_ptr<PerfRings> rings)
    : options_(options),
      rings_(std::move(rings)),
      settings_{options.max_depth, rings_ != nullptr ? rings_->size() + 1 : 1,
                options.finders},
      stop_(eventfd(0, EFD_CLOEXEC)) {}

Status OutsideSampler::WatchOwnChildren() {
  if (rings_ == nullptr || rings_->Watch(0, options_.heirs, events_[0]))
    return {};
  return FailWithErrno("open", "perf events for the command");
}

void OutsideSampler::Start() {
  if (!threads_.empty()) return;
  for (size_t ring = 0; rings_ != nullptr && ring < rings_->size(); ++ring) {
    threads_.emplace_back([this, ring] { ReadRing(ring); });
  }
  threads_.emplace_back([this] { PollUntilStopped(); });
}

std::shared_ptr<OutsideSampler::Entry> OutsideSampler::Known(pid_t pid) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(pid);
  return found != entries_.end() ? found->second : nullptr;
}

std::shared_ptr<OutsideSampler::Entry> OutsideSampler::Add(
    const std::shared_ptr<Target>& target) {
  const PollSettings settings = {
      .period_ns = options_.period_ns,
      .walker = settings_.walker_count - 1,
      .reads_blocked = options_.reads_blocked,
      .reads_running = options_.running == Running::kByPolling,
      .counts_system_time = rings_ != nullptr && !rings_->sees_kernel() &&
                            !options_.wants_one_tick_each,
      .wants_one_tick_each = options_.wants_one_tick_each};
  const std::shared_ptr<Entry> entry(
      new Entry{target, ThreadPoller(*target, settings)});
  const std::lock_guard lock(mutex_);
  if (!target->has_own_capture()) new_targets_.push_back(target);
  return entries_[target->pid()] = entry;
}

Result<std::shared_ptr<Target>> OutsideSampler::Find(pid_t pid) {
  const std::lock_guard opening(opening_mutex_);
  if (const auto known = Known(pid);
      known != nullptr && !known->target->code().is_gone())
    return known->target;
  Result<std::shared_ptr<Target>> target = Target::Open(pid, settings_);
  TW_RETURN_IF_ERROR(target);
  if ((*target)->code().is_gone()) return Fail("process {} has ended", pid);
  (*target)->code().Refresh();
  Add(*target);
  return target;
}

Status OutsideSampler::Watch(const Target& target) {
  // A thread may start while the others are being watched. If it has inherited
  // events as well, only those that sample it first count.
  constexpr int kMostListings = 3;
  std::set<pid_t> watched;
  for (size_t listings = 0, before = SIZE_MAX;
       listings < kMostListings && watched.size() != before; ++listings) {
    before = watched.size();
    for (const pid_t tid : ListThreadsOf(target.pid())) {
      if (watched.insert(tid).second)
        TW_RETURN_IF_ERROR(WatchThread(target, tid));
    }
  }
  return {};
}

Status OutsideSampler::WatchThread(const Target& target, pid_t tid) {
  if (rings_ == nullptr) return {};
  std::vector<Descriptor>& events = events_[target.pid()];
  const size_t earlier = events.size();
  if (!rings_->Watch(tid, options_.heirs, events) && errno != ESRCH) {
    return errno == EMFILE
               ? Fail(
                     "process {} has too many threads, each of which takes {} "
                     "descriptors; raise `ulimit -Hn`",
                     target.pid(), 2 * rings_->size())
               : FailWithErrno("open", fmt::format("perf events for process {}",
                                                   target.pid()));
  }
  for (size_t i = earlier; i < events.size() && !is_on_; ++i)
    ioctl(events[i].get(), PERF_EVENT_IOC_DISABLE, 0);
  return {};
}

std::shared_ptr<Target> OutsideSampler::Join(pid_t pid,
                                             const TargetStream& stream) {
  const std::shared_ptr<Target> target = Target::Join(pid, settings_, stream);
  return target != nullptr ? Add(target)->target : nullptr;
}

void OutsideSampler::Remove(const Target& target) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(target.pid());
  if (found == entries_.end() || found->second->target.get() != &target) return;
  entries_.erase(found);
  std::erase_if(new_targets_,
                [&](const auto& each) { return each.get() == &target; });
  if (options_.heirs != PerfRings::Heirs::kAll) events_.erase(target.pid());
}

std::vector<std::shared_ptr<Target>> OutsideSampler::TakeNewTargets() {
  const std::lock_guard lock(mutex_);
  return std::exchange(new_targets_, {});
}

void OutsideSampler::SetOn(bool is_on) {
  if (is_on_.exchange(is_on) == is_on) return;
  for (const auto& [pid, events] : events_) {
    for (const Descriptor& event : events)
      ioctl(event.get(), is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
            0);
  }
}

void OutsideSampler::Stop() {
  is_stopping_ = true;
  eventfd_write(stop_.get(), 1);
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  events_.clear();
}

void OutsideSampler::ReadRing(size_t ring) {
  StayOn(rings_->processor(ring));
  AskToPreempt();
  pollfd watched[] = {{rings_->descriptor(ring), POLLIN},
                      {stop_.get(), POLLIN}};
  const auto on_sample = [&](const PerfSample& sample) {
    try {
      TakeSample(ring, sample);
    } catch (const std::bad_alloc&) {
      counts_.Add(Count::kOutOfMemory);
    }
  };
  const auto on_new_module = [&](pid_t pid) {
    if (const auto entry = Known(pid)) entry->has_new_modules = true;
  };
  const auto on_loss = [&](uint64_t samples) {
    counts_.Add(Count::kRingFull, samples);
  };
  while (watched[1].revents == 0) {
    poll(watched, std::size(watched), -1);
    rings_->Read(ring, {on_sample, on_new_module, on_loss});
  }
}

std::shared_ptr<OutsideSampler::Entry> OutsideSampler::EntryForSample(
    pid_t pid) {
  std::shared_ptr<Entry> entry = Known(pid);
  // An exec brings new modules too.
  const bool has_changed = entry != nullptr && entry->has_new_modules &&
                           entry->has_new_modules.exchange(false);
  if (entry != nullptr && !(has_changed && entry->target->code().is_gone())) {
    if (has_changed && !entry->target->code().Refresh())
      entry->has_new_modules = true;
    return entry;
  }
  return options_.heirs == PerfRings::Heirs::kAll && Find(pid) ? Known(pid)
                                                               : nullptr;
}

void OutsideSampler::TakeSample(size_t ring, const PerfSample& sample) {
  const std::shared_ptr<Entry> entry = EntryForSample(sample.pid);
  if (entry == nullptr) return;
  Target& target = *entry->target;
  const std::shared_ptr<TargetThread> thread = target.Thread(sample.tid);
  uint64_t& event_id = thread->event_ids[ring];
  if (event_id == 0) event_id = sample.event_id;
  if (event_id != sample.event_id ||
      (options_.wants_one_tick_each && thread->first_sighting.load()))
    return;

  Counts counts;
  CapturedTick tick = Target::TickOf(sample.is_in_kernel ? Remark::kSystemTime
                                                         : Remark::kUnknown);
  Sighting sighting = {
      .context = &sample.context, .stack = sample.stack, .has_moved = true};
  if (sample.has_registers) {
    if (const auto delay_ns = rings_->LeftAfterNs(sample);
        delay_ns && LeftAtOnce(target, sample, *delay_ns)) {
      sighting.has_moved = false;
      tick = target.Walk(ring, *thread, sighting, counts);
      sighting.has_moved = !rings_->LeftAfterNs(sample);
      if (sighting.has_moved) target.Discard(ring, tick);
    }
    if (sighting.has_moved) tick = target.Walk(ring, *thread, sighting, counts);
    // The news of an exec may be in another processor's ring.
    if (counts[Count::kUnwindFailed] + counts[Count::kInexact] != 0 &&
        target.code().is_gone())
      entry->has_new_modules = true;
  }
  if (options_.wants_one_tick_each && sighting.has_moved) return;
  tick.header.time_ns = sample.time_ns;
  tick.header.weight_ns = options_.period_ns;
  if (target.Send(ring, *thread, tick, counts))
    thread->NoteSighting(TickSource::kClock);
}

void OutsideSampler::PollUntilStopped() {
  const bool polls_often =
      options_.reads_blocked || options_.running == Running::kByPolling;
  // So that it finds a thread at any moment, and not when that gives way.
  if (options_.running == Running::kByPolling) AskToPreempt();
  pollfd stop = {stop_.get(), POLLIN};
  for (bool is_last = false; !is_last;) {
    is_last = is_stopping_;
    const int64_t start_ns = NowNs();
    const int64_t cpu_before_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
    int64_t due_ns = INT64_MAX;
    try {
      std::unique_lock lock(mutex_);
      const auto entries = entries_;
      lock.unlock();
      for (const auto& [pid, entry] : entries) {
        Target& target = *entry->target;
        if (!is_on_ || (target.has_own_capture() &&
                        target.stream().header().is_read_from_outside == 0)) {
          entry->poller.Rest();
        } else if (!target.code().is_gone()) {
          target.code().RefreshIfDue(
              /*is_asleep=*/entry->poller.next_round_ns() != 0);
          entry->poller.PollThreads(is_last);
          due_ns = std::min(due_ns, entry->poller.next_round_ns());
        }
      }
    } catch (const std::bad_alloc&) {
      counts_.Add(Count::kOutOfMemory);
    }
    const int64_t cost_ns =
        options_.wants_one_tick_each
            ? 0
            : ReadClock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    const int64_t gap_ns =
        std::max({polls_often && is_on_ ? options_.period_ns : kIdlePollGapNs,
                  std::min(kPollingShare * cost_ns, 4 * kIdlePollGapNs),
                  due_ns != INT64_MAX ? due_ns - start_ns : 0});
    const timespec timeout =
        ToTimespec(std::max<int64_t>(0, start_ns + gap_ns - NowNs()));
    ppoll(&stop, 1, &timeout, nullptr);
  }
}

}  // namespace tickwell
