#include "profiler/record/tree/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "profiler/model/rate_warnings.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/record/tree/count_texts.h"
#include "profiler/record/tree/memory_estimate.h"

namespace tickwell {
namespace {

constexpr size_t kMaxRememberedHolders = 4096;
// A live file repeats the list at each flush.
constexpr size_t kMaxDeoptimizations = 1000;

// A wait's row is at its start.
int64_t TimeOfRow(const TickHeader& tick) {
  return tick.time_ns - (tick.wait != Wait::kNone ? tick.weight_ns : 0);
}

}  // namespace

Session::Session(SessionOptions options, CodeRegistry& registry,
                 const VmStateNames& vm_states)
    : options_(std::move(options)),
      registry_(registry),
      vm_state_names_(vm_states),
      builder_(registry, vm_states, counts_,
               {options_.keep_samples, options_.logs_updates,
                options_.memory_limit_bytes / 4}),
      types_(options_.modes),
      warnings_(options_.recording.warnings) {
  builder_.recording() = options_.recording;
  builder_.recording().mode = NameOfModes(options_.modes);
  builder_.weight_types() = types_.types();
}

std::unique_ptr<Session> Session::MakeSuccessor(int64_t now_ns) const {
  SessionOptions next = options_;
  next.follows_another = true;
  next.recording.start_monotonic_ns = now_ns;
  // In this order, a delay cannot put the start before the window's boundary.
  const int64_t since_ns = NowNs() - now_ns;
  next.recording.start_unix_ns = ReadClock(CLOCK_REALTIME) - since_ns;
  return std::make_unique<Session>(std::move(next), registry_, vm_state_names_);
}

void Session::AddTick(const ThreadIdentity& thread, const Tick& tick) {
  const TickHeader& header = tick.header;
  const std::optional<LaneKind> kind = LaneFor(header);
  if (!kind || (header.time_ns < options_.recording.start_monotonic_ns &&
                !options_.follows_another))
    return;
  Track& track = TrackOf(thread);
  Lane& lane = LaneOf(track, thread, *kind);
  const auto weight_ns = static_cast<double>(header.weight_ns);
  switch (header.source) {
    case TickSource::kClock:
    case TickSource::kManual:
      return AddRunning(track, lane, tick);
    case TickSource::kBlocked:
    case TickSource::kStillBlocked:
      return AddBlocked(track, lane, tick);
    case TickSource::kWaitingForCpu:
      LogBlocked(track);
      return Log(lane.thread, builder_.InternAtLastStack(lane, tick),
                 TimeOfRow(header), {.wall_ns = weight_ns});
    case TickSource::kTask:
      return Log(lane.thread, builder_.Intern(lane, tick), TimeOfRow(header),
                 {.task_ns = weight_ns});
    case TickSource::kAllocation:
      ++counts_[Count::kSamples];
      return heap_.Add(lane.thread, builder_.Intern(lane, tick), header.block);
    case TickSource::kLockWait:
      ++counts_[Count::kSamples];
      return Log(lane.thread, builder_.Intern(lane, tick), TimeOfRow(header),
                 {.lock_wait_ns = weight_ns});
    default:
      return AddHolder(lane, tick);
  }
}

std::optional<Session::LaneKind> Session::LaneFor(
    const TickHeader& tick) const {
  const Modes& modes = options_.modes;
  const auto only_if = [](bool is_taken, LaneKind kind) {
    return is_taken ? std::optional(kind) : std::nullopt;
  };
  switch (tick.source) {
    case TickSource::kClock:
    case TickSource::kManual:
      return only_if(modes.has_clock() && tick.source == options_.clock,
                     LaneKind::kTime);
    case TickSource::kBlocked:
    case TickSource::kStillBlocked:
    case TickSource::kWaitingForCpu:
      return only_if(modes.wall, LaneKind::kTime);
    case TickSource::kTask:
      return only_if(modes.tasks, LaneKind::kTasks);
    case TickSource::kAllocation:
      return only_if(modes.alloc, LaneKind::kHeap);
    case TickSource::kLockWait:
    case TickSource::kLockRelease:
    case TickSource::kLockHandOver:
    case TickSource::kLockFoundFree:
      return only_if(modes.lock, LaneKind::kLocks);
    default:
      return std::nullopt;
  }
}

void Session::AddRunning(Track& track, Lane& lane, const Tick& tick) {
  const Recording& recording = options_.recording;
  ++counts_[Count::kSamples];
  int64_t weight_ns = tick.header.weight_ns;
  sampled_cpu_ns_ = std::min(sampled_cpu_ns_ + weight_ns, kLatestTimeNs);
  if (options_.clock == TickSource::kClock && weight_ns < recording.period_ns) {
    track.unspent_ns += weight_ns;
    if (track.unspent_ns < recording.period_ns) return;
    track.unspent_ns -= recording.period_ns;
    weight_ns = recording.period_ns;
  }
  LogBlocked(track);
  const auto weight = static_cast<double>(weight_ns);
  Log(lane.thread, builder_.Intern(lane, tick), tick.header.time_ns,
      {.cpu_ns = weight, .wall_ns = weight});
}

void Session::AddBlocked(Track& track, Lane& lane, const Tick& tick) {
  if (tick.header.source == TickSource::kBlocked || !track.blocked ||
      track.blocked_serial != tick.header.thread.serial) {
    LogBlocked(track);
    track.blocked = builder_.Intern(lane, tick);
    track.blocked_serial = tick.header.thread.serial;
  }
  if (track.blocked_ns == 0) {
    track.blocked_since_ns = TimeOfRow(tick.header);
    track.blocked->ticks = 0;
  }
  ++track.blocked->ticks;
  track.blocked_ns =
      std::min(track.blocked_ns + tick.header.weight_ns, kLatestTimeNs);
}

// The time that a waiter takes to wake goes to the holder that it waited for.
void Session::AddHolder(Lane& lane, Tick tick) {
  static const RawFrame kUnseen = RemarkFrame(Remark::kUnseenHolder, 0).raw;
  const TickHeader& header = tick.header;
  const RowWeights weights = {.lock_hold_ns =
                                  static_cast<double>(header.weight_ns)};
  const auto last = holders_.find(header.subject);
  if (header.source == TickSource::kLockHandOver && last != holders_.end())
    return Log(last->second.thread, last->second.sample, header.time_ns,
               weights);

  const bool is_seen = header.source == TickSource::kLockRelease;
  if (!is_seen) tick.frames = {&kUnseen, 1};
  const Holder holder = {lane.thread, builder_.Intern(lane, tick)};
  Log(holder.thread, holder.sample, header.time_ns, weights);
  if (!is_seen) return;
  if (holders_.size() == kMaxRememberedHolders) holders_.clear();
  holders_.insert_or_assign(header.subject, holder);
}

void Session::AddMarker(const ThreadIdentity& thread, std::string_view name,
                        std::string_view detail,
                        std::optional<int64_t> start_ns, int64_t end_ns) {
  if (!options_.timeline ||
      !(options_.modes.has_clock() || options_.modes.lock))
    return;
  Marker times = {.start_ns = SinceStart(start_ns.value_or(end_ns))};
  if (start_ns) times.end_ns = SinceStart(end_ns);
  const LaneKind kind =
      options_.modes.has_clock() ? LaneKind::kTime : LaneKind::kLocks;
  builder_.AddMarker(LaneOf(TrackOf(thread), thread, kind).thread, name, detail,
                     times);
}

void Session::AddDeoptimization(const ThreadIdentity& thread,
                                const CodeEntry& function,
                                const std::string& reason, int64_t time_ns) {
  Deoptimization row = {std::string(function.name_prefix) + function.name,
                        function.resource_name,
                        function.line,
                        function.column,
                        reason,
                        1};
  AddMarker(
      thread, "deoptimized",
      fmt::format("{} ({}:{}): {}", row.function, row.file, row.line, reason),
      std::nullopt, time_ns);
  std::vector<Deoptimization>& rows = builder_.recording().deoptimizations;
  const auto known =
      std::ranges::find_if(rows, [&](const Deoptimization& other) {
        return other.line == row.line && other.key() == row.key();
      });
  if (known != rows.end()) {
    ++known->count;
  } else if (rows.size() < kMaxDeoptimizations) {
    rows.push_back(std::move(row));
  } else {
    ++counts_[Count::kDeoptimizationsDropped];
  }
}

void Session::Rename(const ThreadIdentity& thread) {
  const auto found = tracks_.find(thread.serial);
  if (found == tracks_.end()) return;
  for (const std::optional<Lane>& lane : found->second->lanes) {
    if (lane) builder_.Rename(*lane, thread.name);
  }
}

void Session::ForgetThread(uint64_t serial) {
  const auto found = tracks_.find(serial);
  if (found == tracks_.end()) return;
  LogBlocked(*found->second);
  tracks_.erase(found);
}

void Session::Warn(const std::string& warning) {
  if (std::find(warnings_.begin(), warnings_.end(), warning) ==
      warnings_.end()) {
    warnings_.push_back(warning);
  }
}

void Session::Update(int64_t now_ns, int64_t cpu_time_ns) {
  for (auto& [serial, track] : tracks_) LogBlocked(*track);
  Recording& recording = builder_.recording();
  recording.duration_ns = now_ns - recording.start_monotonic_ns;
  recording.warnings = warnings_;
  // A runtime's own sampler may weigh anything, and skip any thread.
  if (options_.modes.has_clock() && options_.clock == TickSource::kClock) {
    recording.cpu_time_ns = cpu_time_ns;
    counts_[Count::kUnsampledCpuNs] =
        std::max<int64_t>(0, cpu_time_ns - sampled_cpu_ns_);
  }
  recording.counters = DescribeCounts(counts_);
  UpdateRateWarnings(recording);
}

size_t Session::EstimateBytes() const {
  return builder_.EstimateBytes() + kLiveBlockBytes * heap_.size();
}

void Session::Shrink() {
  if (const char* warning = builder_.Shrink()) Warn(warning);
}

Session::Track& Session::TrackOf(const ThreadIdentity& thread) {
  auto found = tracks_.find(thread.serial);
  // Past the memory limit, all new threads share one.
  const uint64_t serial = builder_.is_frozen() ? UINT64_MAX : thread.serial;
  if (found == tracks_.end()) found = tracks_.find(serial);
  if (found != tracks_.end()) return *found->second;
  auto track = std::make_unique<Track>();
  // Starting midway keeps the thinning of a short thread's ticks unbiased.
  track->unspent_ns = options_.recording.period_ns / 2;
  return *tracks_.try_emplace(serial, std::move(track)).first->second;
}

Session::Lane& Session::LaneOf(Track& track, const ThreadIdentity& thread,
                               LaneKind kind) {
  std::optional<Lane>& lane = track.lanes[Index(kind)];
  if (!lane) {
    has_threads_ = true;
    lane = builder_.AddThread({.name = thread.name,
                               .tid = thread.tid,
                               .pid = options_.pid,
                               .process_name = options_.process_name});
  }
  return *lane;
}

int64_t Session::SinceStart(int64_t time_ns) const {
  return std::max<int64_t>(0, time_ns - options_.recording.start_monotonic_ns);
}

void Session::Log(uint32_t thread, Sample sample, int64_t time_ns,
                  const RowWeights& weights) {
  // A thread that stands for many may get allocations too, which have no time.
  if (options_.timeline &&
      !(options_.modes.alloc && builder_.is_shared(thread)))
    sample.time_ns = SinceStart(time_ns);
  builder_.AddRow(thread, sample, types_.Select(weights));
}

void Session::LogBlocked(Track& track) {
  if (track.blocked_ns == 0) return;
  Log(track.lanes[Index(LaneKind::kTime)]->thread, *track.blocked,
      track.blocked_since_ns,
      {.wall_ns = static_cast<double>(std::exchange(track.blocked_ns, 0))});
}

}  // namespace tickwell
