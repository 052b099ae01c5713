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

constexpr int64_t kLongestBlockedRowNs = 100'000'000;
// A live file repeats the list at each flush.
constexpr size_t kMaxDeoptimizations = 1000;

// In binary fractions, so that a free cancels its allocation exactly.
double ObjectsOf(const SampledBlock& block) {
  constexpr double kSteps = 1024;
  constexpr double kRounder = 0x1p52;  // Spares the library a need for libm.
  const double steps =
      kSteps * block.weight_bytes / std::max<uint64_t>(block.bytes, 1);
  return (steps + kRounder - kRounder) / kSteps;
}

std::vector<WeightType> WeightTypesOf(const SessionOptions& options) {
  if (options.source != TickSource::kAllocation) {
    return {{options.wall ? "wall" : "cpu", "nanoseconds"}};
  }
  return {{"alloc_space", "bytes"},
          {"inuse_space", "bytes"},
          {"alloc_objects", "count"},
          {"inuse_objects", "count"}};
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
      warnings_(options_.recording.warnings) {
  builder_.recording() = options_.recording;
  builder_.weight_types() = WeightTypesOf(options_);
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
  if (!Takes(tick.header)) return;
  Track& track = TrackOf(thread);
  switch (tick.header.source) {
    case TickSource::kAllocation:
      return AddAllocation(track, tick);
    case TickSource::kBlocked:
    case TickSource::kStillBlocked:
      return AddBlocked(track, tick);
    case TickSource::kWaitingForCpu:
      LogBlocked(track);
      return Log(
          track,
          builder_.InternRemark(track.lane, Remark::kWaitingForCpu, tick),
          tick.header.time_ns, tick.header.weight_ns);
    default:
      return AddRunning(track, tick);
  }
}

bool Session::Takes(const TickHeader& tick) const {
  const bool is_waiting = tick.source >= TickSource::kBlocked &&
                          tick.source <= TickSource::kWaitingForCpu;
  return (is_waiting ? options_.wall : tick.source == options_.source) &&
         (tick.time_ns >= options_.recording.start_monotonic_ns ||
          options_.follows_another);
}

void Session::AddRunning(Track& track, const Tick& tick) {
  const Recording& recording = options_.recording;
  ++counts_[Count::kSamples];
  int64_t weight_ns = tick.header.weight_ns;
  sampled_cpu_ns_ = std::min(sampled_cpu_ns_ + weight_ns, kLatestTimeNs);
  if (options_.source == TickSource::kClock &&
      weight_ns < recording.period_ns) {
    track.unspent_ns += weight_ns;
    if (track.unspent_ns < recording.period_ns) return;
    track.unspent_ns -= recording.period_ns;
    weight_ns = recording.period_ns;
  }
  LogBlocked(track);
  Log(track, builder_.Intern(track.lane, tick), tick.header.time_ns, weight_ns);
}

void Session::AddAllocation(Track& track, const Tick& tick) {
  ++counts_[Count::kSamples];
  const SampledBlock& block = tick.header.block;
  const LiveBlock live = {track.lane.thread, builder_.Intern(track.lane, tick),
                          static_cast<double>(block.weight_bytes),
                          ObjectsOf(block)};
  live_blocks_.reserve(live_blocks_.size() + 1);
  builder_.AddRow(
      live.thread, live.sample,
      std::array{live.bytes, live.bytes, live.objects, live.objects});
  live_blocks_.try_emplace(block.serial, live);
}

// A file can only be added to, so a free is a row of negative weight.
void Session::FreeBlock(uint64_t serial) {
  const auto found = live_blocks_.find(serial);
  if (found == live_blocks_.end()) return;
  LiveBlock live = found->second;
  live_blocks_.erase(found);
  live.sample.ticks = 0;
  builder_.AddRow(live.thread, live.sample,
                  std::array{0.0, -live.bytes, 0.0, -live.objects});
}

void Session::AddBlocked(Track& track, const Tick& tick) {
  if (tick.header.source == TickSource::kBlocked || !track.blocked ||
      track.blocked_serial != tick.header.thread.serial) {
    LogBlocked(track);
    track.blocked = builder_.Intern(track.lane, tick);
    track.blocked_serial = tick.header.thread.serial;
  }
  if (track.blocked_ns == 0) {
    track.blocked_since_ns = tick.header.time_ns;
    track.blocked->ticks = 0;
  }
  ++track.blocked->ticks;
  track.blocked_ns += tick.header.weight_ns;
  if (track.blocked_ns >= kLongestBlockedRowNs) LogBlocked(track);
}

void Session::AddMarker(const ThreadIdentity& thread, std::string_view name,
                        std::string_view detail,
                        std::optional<int64_t> start_ns, int64_t end_ns) {
  if (!options_.timeline) return;
  Marker times = {.start_ns = SinceStart(start_ns.value_or(end_ns))};
  if (start_ns) times.end_ns = SinceStart(end_ns);
  builder_.AddMarker(TrackOf(thread).lane.thread, name, detail, times);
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
  if (found != tracks_.end()) builder_.Rename(found->second->lane, thread.name);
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
  if (options_.source == TickSource::kClock) {
    recording.cpu_time_ns = cpu_time_ns;
    counts_[Count::kUnsampledCpuNs] =
        std::max<int64_t>(0, cpu_time_ns - sampled_cpu_ns_);
  }
  recording.counters = DescribeCounts(counts_);
  UpdateRateWarnings(recording);
}

size_t Session::EstimateBytes() const {
  return builder_.EstimateBytes() + kLiveBlockBytes * live_blocks_.size();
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
  has_threads_ = true;
  auto track = std::make_unique<Track>();
  // Starting midway keeps the thinning of a short thread's ticks unbiased.
  track->unspent_ns = options_.recording.period_ns / 2;
  track->lane = builder_.AddThread({.name = thread.name,
                                    .tid = thread.tid,
                                    .pid = options_.pid,
                                    .process_name = options_.process_name});
  return *tracks_.try_emplace(serial, std::move(track)).first->second;
}

int64_t Session::SinceStart(int64_t time_ns) const {
  return std::max<int64_t>(0, time_ns - options_.recording.start_monotonic_ns);
}

void Session::Log(const Track& track, Sample sample, int64_t time_ns,
                  int64_t weight_ns) {
  if (options_.timeline) sample.time_ns = SinceStart(time_ns);
  builder_.AddRow(track.lane.thread, sample,
                  std::array{static_cast<double>(weight_ns)});
}

void Session::LogBlocked(Track& track) {
  if (track.blocked_ns == 0) return;
  Log(track, *track.blocked, track.blocked_since_ns,
      std::exchange(track.blocked_ns, 0));
}

}  // namespace tickwell
