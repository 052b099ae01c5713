#include "profiler/launch/outside_hosts.h"

#include <set>

#include "profiler/launch/describers.h"
#include "profiler/process/access.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/tree/defaults.h"

namespace tickwell {

OutsideHosts::OutsideHosts(const RecordOptions& options,
                           std::optional<Engine> engine)
    : takes_all_(options.is_from_outside()),
      has_perf_(engine == Engine::kPerf) {
  using Running = OutsideOptions::Running;
  const int64_t asked_ns = kSecondNs / options.frequency_hz;
  options_ = {
      .running = has_perf_ ? Running::kByPerf : Running::kByPolling,
      .period_ns =
          takes_all_ && !has_perf_
              ? std::max(asked_ns, kSecondNs / kMaxFrequencyHz)
              : RealPeriodNs(engine.value_or(Engine::kTimer), asked_ns),
      .max_depth =
          options.max_depth != 0 ? options.max_depth : kDefaultMaxDepth,
      .reads_blocked = options.modes.wall,
      .heirs = takes_all_ ? PerfRings::Heirs::kAll : PerfRings::Heirs::kThreads,
      .finders = RuntimeFinders()};
}

Status OutsideHosts::MakeSampler() {
  return OutsideSampler::Create(options_).map(
      [this](std::unique_ptr<OutsideSampler> made) {
        sampler_ = std::move(made);
        sampler_->SetOn(is_on_);
      });
}

Status OutsideHosts::PrepareForCommand() {
  if (!takes_all_) return {};
  TW_RETURN_IF_ERROR(MakeSampler());
  return sampler_->WatchOwnChildren();
}

Status OutsideHosts::Attach(ProcessTree& tree, pid_t root) {
  constexpr int kMostLooks = 3;
  TW_RETURN_IF_ERROR(MakeSampler());
  // All are read before any is watched, which would start its samples.
  std::set<pid_t> seen;
  for (int looks = 0; looks < kMostLooks; ++looks) {
    std::vector<std::shared_ptr<Target>> targets;
    for (const auto& member : tree.Living()) {
      if (!seen.insert(member->pid).second) continue;
      const Result<std::shared_ptr<Target>> target =
          sampler_->Find(member->pid);
      if (member->pid == root) TW_RETURN_IF_ERROR(target);
      if (target) targets.push_back(*target);
    }
    if (targets.empty()) break;
    if (looks == 0) sampler_->Start();
    for (const auto& target : targets) {
      const Status watched = sampler_->Watch(*target);
      if (target->pid() == root) TW_RETURN_IF_ERROR(watched);
    }
    // A child that was forked meanwhile may have inherited nothing.
    tree.LookAgain();
    tree.Poll();
  }
  return {};
}

void OutsideHosts::Start() {
  if (sampler_ != nullptr) sampler_->Start();
}

bool OutsideHosts::TakeIfWanted(TreeMember& member) {
  const bool has_cause =
      member.unsampled && member.unsampled != Unsampled::kUnknown;
  return (takes_all_ || has_cause) && Take(member);
}

bool OutsideHosts::Take(TreeMember& member) {
  if (member.is_unreadable || !can_sample()) return false;
  if (sampler_ == nullptr) {
    if (has_failed_ || (has_failed_ = !MakeSampler())) return false;
    sampler_->Start();
  }
  const Result<std::shared_ptr<Target>> target = sampler_->Find(member.pid);
  if (target && (takes_all_ || sampler_->Watch(**target))) return true;
  if (target) sampler_->Remove(**target);
  // It may only be in the middle of an exec or an exit.
  member.is_unreadable =
      target ||
      (!CheckReadable(member.pid) &&
       !StatusNumbers(ReadProcessFile(member.pid, "status"), "VmSize").empty());
  if (member.is_unreadable && takes_all_)
    member.unsampled = Unsampled::kUnreadable;
  return false;
}

std::vector<std::shared_ptr<Target>> OutsideHosts::TakeNewTargets() {
  return sampler_ != nullptr ? sampler_->TakeNewTargets()
                             : std::vector<std::shared_ptr<Target>>();
}

bool OutsideHosts::CanReadBlockedThreadsOf(pid_t pid) const {
  // A process cannot start a thread for this later. Root's may change their
  // user, and Yama lets go of an orphan.
  static const bool keeps_its_rights = CanReadAnyProcess()
                                           ? YamaScope() < 3
                                           : geteuid() != 0 && YamaScope() == 0;
  return options_.reads_blocked && keeps_its_rights &&
         !ReadProcessFile(pid, "syscall").empty() &&
         !ReadProcessFile(pid, "schedstat").empty();
}

std::shared_ptr<Target> OutsideHosts::Join(pid_t pid,
                                           const TargetStream& stream) {
  if (blocked_reader_ == nullptr) {
    OutsideOptions options = options_;
    options.running = OutsideOptions::Running::kNotAtAll;
    blocked_reader_ = std::make_unique<OutsideSampler>(options, nullptr);
    blocked_reader_->SetOn(is_on_);
    blocked_reader_->Start();
  }
  return blocked_reader_->Join(pid, stream);
}

void OutsideHosts::Remove(const Target& target) {
  (target.has_own_capture() ? blocked_reader_ : sampler_)->Remove(target);
}

void OutsideHosts::SetOn(bool is_on) {
  is_on_ = is_on;
  for (OutsideSampler* sampler : {sampler_.get(), blocked_reader_.get()}) {
    if (sampler != nullptr) sampler->SetOn(is_on);
  }
}

void OutsideHosts::Stop() {
  for (OutsideSampler* sampler : {sampler_.get(), blocked_reader_.get()}) {
    if (sampler != nullptr) sampler->Stop();
  }
}

void OutsideHosts::MoveCountsInto(Counts& counts) {
  for (OutsideSampler* sampler : {sampler_.get(), blocked_reader_.get()}) {
    if (sampler != nullptr) sampler->counts().MoveInto(counts);
  }
}

}  // namespace tickwell
