#include "profiler/launch/snapshot.h"

#include <set>

#include "profiler/launch/describers.h"
#include "profiler/launch/host_process.h"
#include "profiler/model/waits.h"
#include "profiler/process/access.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_clock.h"
#include "profiler/record/outside/outside_sampler.h"
#include "profiler/record/tree/defaults.h"

namespace tickwell {
namespace {

constexpr int64_t kSnapshotPeriodNs = 200'000;
// A thread that is waiting for a processor cannot be read until it has one.
constexpr int64_t kSnapshotPatienceNs = 500 * kMillisecondNs;

const char* StateName(std::optional<TickSource> sighting, char letter) {
  if (sighting == TickSource::kClock || (!sighting && letter == 'R'))
    return "running";
  if (letter == 'T' || letter == 't') return "stopped";
  return letter == 'D' ? "uninterruptible" : "sleeping";
}

// Blocked threads are read at once. The others get perf's events.
Status AwaitEachThread(OutsideSampler& sampler, Target& target,
                       std::vector<std::shared_ptr<TargetThread>> waiting,
                       HostProcess& host) {
  std::set<pid_t> watched;
  for (const int64_t deadline_ns = NowNs() + kSnapshotPatienceNs;
       !waiting.empty() && NowNs() < deadline_ns;) {
    usleep(1000);
    host.Drain(/*is_last=*/false);
    std::erase_if(waiting, [&](const auto& thread) {
      return thread->first_sighting.load().has_value();
    });
    for (auto thread = waiting.begin(); thread != waiting.end();) {
      const pid_t tid = (*thread)->tid;
      const std::optional<ProcessStat> stat = ReadThreadStat(target.pid(), tid);
      if (stat && stat->state == 'R' && watched.insert(tid).second)
        TW_RETURN_IF_ERROR(sampler.WatchThread(target, tid));
      thread = stat && stat->state != 'Z' ? thread + 1 : waiting.erase(thread);
    }
  }
  sampler.Stop();
  return {};
}

// Takes the frames of waits off the stacks, and returns their causes by thread.
std::map<uint64_t, std::string_view> TakeWaits(Profile& profile) {
  std::map<uint64_t, std::string_view> causes;
  for (Thread& thread : profile.threads) {
    for (StackId& stack : thread.samples.stacks) {
      const WaitKind* wait = WaitKindOf(profile, stack);
      if (wait == nullptr) continue;
      stack = profile.stacks.parent(stack);
      if (wait->category != Category::kBlocked)
        causes[thread.tid] = wait->state;
    }
  }
  return causes;
}

// Leaves each thread its first sample.
void KeepFirstSamples(Profile& profile) {
  for (Thread& thread : profile.threads) {
    const Samples all = std::exchange(thread.samples, {});
    if (all.size() != 0)
      thread.samples.Append({.stack = all.stacks[0],
                             .time_ns = all.times_ns[0],
                             .vm_state = all.vm_states[0]},
                            1.0);
  }
}

}  // namespace

Result<Snapshot> TakeSnapshot(pid_t id,
                              const std::function<void(Profile&)>& shape) {
  const Result<pid_t> pid = CheckReadable(id);
  TW_RETURN_IF_ERROR(pid);
  RaiseDescriptorLimit();
  const bool has_perf = CheckPerfAllowed().has_value();
  using Running = OutsideOptions::Running;
  const auto sampler = OutsideSampler::Create(
      {.running = has_perf ? Running::kByPerf : Running::kByPolling,
       .period_ns = kSnapshotPeriodNs,
       .max_depth = kDefaultMaxDepth,
       .reads_blocked = true,
       .heirs = PerfRings::Heirs::kNone,
       .wants_one_tick_each = true,
       .finders = RuntimeFinders()});
  TW_RETURN_IF_ERROR(sampler);
  const Result<std::shared_ptr<Target>> found = (*sampler)->Find(*pid);
  TW_RETURN_IF_ERROR(found);
  Target& target = **found;

  NameSources names("");
  HostProcess host(std::make_shared<TreeMember>(TreeMember{.pid = *pid}),
                   target.TakeFiles(), target.stream(), *found, names);
  host.OpenSession({.recording = {.period_ns = kSnapshotPeriodNs,
                                  .start_unix_ns = ReadClock(CLOCK_REALTIME),
                                  .start_monotonic_ns = NowNs()},
                    .modes = {.wall = true},
                    .follows_another = true,
                    .max_depth = kDefaultMaxDepth});
  std::vector<std::shared_ptr<TargetThread>> threads;
  for (const pid_t tid : ListThreadsOf(*pid))
    threads.push_back(target.Thread(tid));
  (*sampler)->Start();
  TW_RETURN_IF_ERROR(AwaitEachThread(**sampler, target, threads, host));
  std::map<pid_t, char> letters;
  for (const auto& thread : threads)
    letters[thread->tid] =
        ReadThreadStat(*pid, thread->tid).value_or(ProcessStat{}).state;
  host.Drain(/*is_last=*/true);
  const std::unique_ptr<Session> session = host.CloseSession();
  for (const std::string& warning : host.TakeWarnings()) session->Warn(warning);
  if (!has_perf)
    session->Warn(
        "perf is forbidden here, so running threads show script frames only");
  session->Update(NowNs(), 0);

  Snapshot snapshot = {.pid = *pid,
                       .command = CommandLineOf(*pid),
                       .profile = std::move(*session).Finish()};
  Profile& profile = snapshot.profile;
  KeepFirstSamples(profile);
  profile = names.Name(std::move(profile));
  const std::map<uint64_t, std::string_view> waits = TakeWaits(profile);
  shape(profile);
  std::map<uint64_t, const Samples*> samples;
  for (const Thread& thread : profile.threads) {
    if (thread.samples.size() != 0)
      samples.try_emplace(thread.tid, &thread.samples);
  }
  for (const auto& thread : threads) {
    const auto sampled = samples.find(thread->key.tid);
    const char letter = letters[thread->tid];
    if (sampled == samples.end() && (letter == 0 || letter == 'Z')) continue;
    Snapshot::ThreadRow& row = snapshot.threads.emplace_back(
        Snapshot::ThreadRow{thread->tid, thread->first_name,
                            StateName(thread->first_sighting, letter)});
    if (sampled == samples.end()) continue;
    if (const StackId stack = sampled->second->stacks[0];
        stack != StackId::kEmpty)
      row.stack = stack;
    if (const auto wait = waits.find(thread->key.tid); wait != waits.end())
      row.wait = wait->second;
    row.vm_state = profile.strings[sampled->second->vm_states[0]];
  }
  return snapshot;
}

}  // namespace tickwell
