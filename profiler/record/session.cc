#include "profiler/record/session.h"

#include <algorithm>

namespace tickwell {
namespace {

constexpr int64_t kLongestBlockedRowNs = 100'000'000;
// Below these, a gap is ordinary sampling error and start-up.
constexpr int64_t kLargeGapNs = 100'000'000;
constexpr double kLargeGapShare = 0.1;
constexpr double kNotableThrottledShare = 0.02;

Profile WithSamples(Profile profile, SampleLog::ByThread&& samples) {
  for (auto& [thread, rows] : samples) {
    profile.threads[thread].samples = std::move(rows);
  }
  for (Thread& thread : profile.threads) thread.samples.weights.resize(1);
  return profile;
}

}  // namespace

Session::Session(SessionOptions options, std::optional<LiveFile> file,
                 CodeRegistry& registry, const VmStateNames& vm_states)
    : options_(std::move(options)),
      registry_(registry),
      vm_state_names_(vm_states),
      file_(std::move(file)),
      resolver_(registry, profile_, counts_),
      warnings_(options_.recording.warnings) {
  profile_.recording = options_.recording;
  profile_.weight_types = {{options_.wall ? "wall" : "cpu", "nanoseconds"}};
}

void Session::AddTick(const ThreadIdentity& thread, const Tick& tick) {
  const Recording& recording = options_.recording;
  if ((tick.header.source == TickSource::kManual) != options_.manual ||
      tick.header.time_ns < recording.start_monotonic_ns) {
    return;
  }
  ++counts_[Count::kSamples];
  int64_t weight_ns = tick.header.weight_ns;
  sampled_cpu_ns_ += weight_ns;
  Track& track = TrackOf(thread);
  if (!options_.manual && weight_ns < recording.period_ns) {
    track.unspent_ns += weight_ns;
    if (track.unspent_ns < recording.period_ns) return;
    track.unspent_ns -= recording.period_ns;
    weight_ns = recording.period_ns;
  }
  LogBlocked(track);
  const StackId stack =
      track.builder.Add(tick.frames, registry_.epoch(), resolver_);
  Log(track, MakeSample(stack, tick.header), weight_ns);
}

void Session::AddBlocked(const ThreadIdentity& thread, const Tick& tick,
                         bool same_stack) {
  if (!options_.wall) return;
  Track& track = TrackOf(thread);
  if (!same_stack || !track.blocked) {
    LogBlocked(track);
    track.blocked =
        MakeSample(track.builder.Add(tick.frames, registry_.epoch(), resolver_),
                   tick.header);
  }
  if (track.blocked_ns == 0) {
    track.blocked = MakeSample(track.blocked->stack, tick.header);
    track.blocked->ticks = 0;
  }
  ++track.blocked->ticks;
  track.blocked_ns += tick.header.weight_ns;
  if (track.blocked_ns >= kLongestBlockedRowNs) LogBlocked(track);
}

void Session::AddWaitForCpu(const ThreadIdentity& thread,
                            const TickHeader& tick) {
  if (!options_.wall) return;
  Track& track = TrackOf(thread);
  LogBlocked(track);
  const StackId stack = resolver_.Push(
      track.builder.last(),
      resolver_.Resolve(RemarkFrame(Remark::kWaitingForCpu, 0).raw));
  Log(track, MakeSample(stack, tick), tick.weight_ns);
}

void Session::Rename(const ThreadIdentity& thread) {
  const auto found = tracks_.find(thread.serial);
  if (found == tracks_.end()) return;
  profile_.threads[found->second->index].name = thread.name;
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
  Recording& recording = profile_.recording;
  recording.duration_ns = now_ns - recording.start_monotonic_ns;
  recording.warnings = warnings_;
  // A runtime's own sampler may weigh anything, and skip any thread.
  if (!options_.manual) {
    recording.cpu_time_ns = cpu_time_ns;
    counts_[Count::kUnsampledCpuNs] =
        std::max<int64_t>(0, cpu_time_ns - sampled_cpu_ns_);
    AddRateWarnings();
  }
  recording.counters = DescribeCounts(counts_);
}

void Session::AddRateWarnings() {
  Recording& recording = profile_.recording;
  const int64_t gap_ns = counts_[Count::kUnsampledCpuNs];
  if (gap_ns > kLargeGapNs && gap_ns > kLargeGapShare * recording.cpu_time_ns) {
    recording.warnings.push_back(fmt::format(
        "no sample saw {:.0f}% of the CPU time; usual causes are very short "
        "threads, threads that block the signal, and work in step with the "
        "kernel's tick",
        100.0 * gap_ns / recording.cpu_time_ns));
  }
  const double ticks = counts_[Count::kTicks];
  const double throttled = counts_[Count::kThrottled];
  if (throttled > kNotableThrottledShare * ticks) {
    recording.warnings.push_back(
        fmt::format("the overhead limit lowered the rate to about {:.0f} Hz",
                    1e9 / recording.period_ns * (1 - throttled / ticks)));
  }
}

void Session::FlushFile(bool complete) {
  if (file_) file_->Flush(profile_, complete);
}

Profile Session::Snapshot() const {
  return WithSamples(profile_, SampleLog::ByThread(samples_.threads()));
}

Profile Session::Finish() && {
  return WithSamples(std::move(profile_), samples_.Take());
}

Session::Track& Session::TrackOf(const ThreadIdentity& thread) {
  const auto found = tracks_.find(thread.serial);
  if (found != tracks_.end()) return *found->second;
  auto track = std::make_unique<Track>();
  track->index = profile_.threads.size();
  // Starting midway keeps the thinning of a short thread's ticks unbiased.
  track->unspent_ns = options_.recording.period_ns / 2;
  profile_.threads.push_back({.name = thread.name,
                              .tid = thread.tid,
                              .pid = options_.pid,
                              .process_name = options_.process_name});
  return *tracks_.try_emplace(thread.serial, std::move(track)).first->second;
}

Sample Session::MakeSample(StackId stack, const TickHeader& tick) {
  Sample sample = {.stack = stack};
  if (options_.timeline) {
    sample.time_ns = tick.time_ns - options_.recording.start_monotonic_ns;
  }
  if (tick.vm_state < vm_state_names_.size()) {
    if (tick.vm_state >= vm_states_.size())
      vm_states_.resize(tick.vm_state + 1);
    StringId& name = vm_states_[tick.vm_state];
    if (name == StringId::kEmpty) {
      name = profile_.strings.Intern(vm_state_names_[tick.vm_state]);
    }
    sample.vm_state = name;
  }
  return sample;
}

void Session::Log(const Track& track, const Sample& sample, int64_t weight_ns) {
  if (options_.keep_samples) samples_.Add(track.index, sample, weight_ns);
  if (file_) file_->unwritten().Add(track.index, sample, weight_ns);
}

void Session::LogBlocked(Track& track) {
  if (track.blocked_ns == 0) return;
  Log(track, *track.blocked, std::exchange(track.blocked_ns, 0));
}

}  // namespace tickwell
