#include "profiler/launch/tree_collector.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/record/output/window_files.h"
#include "profiler/record/tree/defaults.h"

namespace tickwell {
namespace {

// A new thread runs on its timer alone until the next round.
constexpr int64_t kShortestRoundGapNs = 10 * kMillisecondNs;
constexpr int64_t kLongestRoundGapNs = 50 * kMillisecondNs;
// Only a process can start its own timers, so while recording is off they tick
// this slowly, to see it come on.
constexpr int64_t kIdleTimerPeriodNs = 40 * kMillisecondNs;
constexpr int64_t kThreadNewsGapNs = 3 * kMillisecondNs;
constexpr int kMostCallsAtOnce = 64;
constexpr size_t kMostWarningsKept = 50;

uint32_t OrDefault(uint32_t given, uint32_t fallback) {
  return given != 0 ? given : fallback;
}

std::string DirectoryOf(const RecordOptions& options) {
  std::error_code error;
  return options.pid == 0 ? WorkingDirectory()
                          : std::filesystem::read_symlink(
                                fmt::format("/proc/{}/cwd", options.pid), error)
                                .native();
}

}  // namespace

TreeCollector::TreeCollector(const RecordOptions& options,
                             std::optional<Engine> engine,
                             Switchboard& switchboard, ProcessTree& tree,
                             OutsideHosts& outside, NameSources& names,
                             Destination& destination)
    : options_(options),
      engine_(engine),
      switchboard_(switchboard),
      tree_(tree),
      outside_(outside),
      names_(names),
      destination_(destination),
      is_on_(options.toggle_signal == 0) {
  preload::Board& board = switchboard.board();
  board.signal = options.signal;
  board.can_sample_from_outside = outside.can_sample();
  board.toggle_signal = options.toggle_signal;
  board.modes = options.modes;
  board.max_depth = OrDefault(options.max_depth, kDefaultMaxDepth);
  board.allocation_interval =
      OrDefault(options.allocation_interval, kDefaultAllocationInterval);
  session_options_ = {
      .recording = {.title = options.pid != 0 ? CommandLineOf(options.pid)
                                              : fmt::to_string(fmt::join(
                                                    options.command, " ")),

                    .directory = DirectoryOf(options)},
      .modes = options.modes,
      .keep_samples = !destination.writes_live(),
      .logs_updates = destination.writes_live(),
      .follows_another = true,
      .max_depth = board.max_depth,
      .memory_limit_bytes =
          size_t{OrDefault(options.memory_limit_mb, kDefaultMemoryLimitMb)}
          << 20};
  if (engine) {
    Recording& recording = session_options_.recording;
    recording.engine =
        options.is_from_outside() ? "outside" : EngineName(*engine);
    recording.requested_period_ns = kSecondNs / options.frequency_hz;
    recording.period_ns = outside.period_ns();
  }
  PostPeriods();
  const int64_t now_ns = NowNs();
  if (options.duration_seconds != 0) {
    deadline_ns_ = now_ns + std::llround(options.duration_seconds * kSecondNs);
  }
  if (is_on_) OpenWindow(now_ns);
}

void TreeCollector::Start(pid_t command) {
  command_ = command;
  if (options_.pid == 0) {
    const std::string& program = options_.command.front();
    tree_.AddCommand(command, program.substr(program.rfind('/') + 1));
  }
  outside_.Start();
  switchboard_.Start();
}

bool TreeCollector::Serve(int fd) {
  std::vector<pollfd> watched = {
      {fd, POLLIN}, {is_stopped_ ? -1 : switchboard_.bell(), POLLIN}};
  const std::vector<int> sockets = switchboard_.sockets();
  for (const int socket : sockets) watched.push_back({socket, POLLIN});
  for (const int events : tree_.descriptors())
    watched.push_back({events, POLLIN});
  // A blocked thread is read only once its start has been. Each start rings
  // the bell, but one of several may go unheard.
  const bool must_drain_often = options_.modes.wall && is_open_ &&
                                round_gap_ns_ < kLongestRoundGapNs &&
                                !is_stopped_ && !options_.is_from_outside();
  const timespec timeout = ToTimespec(
      std::clamp<int64_t>(next_round_ns_ - NowNs(), 0,
                          must_drain_often ? kThreadNewsGapNs : INT64_MAX));
  ppoll(watched.data(), watched.size(), &timeout, nullptr);

  for (size_t i = 2; i < watched.size(); ++i) {
    if (watched[i].revents == 0) continue;
    i - 2 < sockets.size() ? AnswerCalls(watched[i].fd) : tree_.ReadEvents();
  }
  eventfd_t rings = 0;
  if (watched[1].revents != 0) eventfd_read(switchboard_.bell(), &rings);
  const bool is_due = NowNs() >= next_round_ns_;
  if (is_due || rings != 0 || must_drain_often) Round(is_due);
  return watched[0].revents != 0;
}

void TreeCollector::Toggle() {
  const int64_t now_ns = NowNs();
  // One signal to a group reaches `tickwell` and each of its processes.
  if (now_ns - std::exchange(last_toggle_ns_, now_ns) <
      preload::kTogglesTogetherNs)
    return;
  is_on_ = !is_on_;
  next_round_ns_ = 0;
}

void TreeCollector::Warn(const std::string& warning) {
  if (warnings_.size() < kMostWarningsKept &&
      std::ranges::count(warnings_, warning) == 0) {
    warnings_.push_back(warning);
  }
}

void TreeCollector::Review() {
  tree_.Poll();
  TakeInTargets();
  std::erase_if(hosts_, [this](const auto& row) {
    if (!row.second->is_gone()) return false;
    Retire(*row.second);
    return true;
  });
  tree_.Sweep();
  if (is_stopped_) return;
  for (const auto& [pid, host] : hosts_) {
    if (const KnownRuntime* runtime = host->TakeLateRuntime())
      FollowLateRuntime(*host, *runtime);
  }
  TakeInTargets();
  if (outside_.can_sample()) SampleTheRestFromOutside();
}

// Nothing can safely be loaded into a process that is under way.
void TreeCollector::FollowLateRuntime(HostProcess& host,
                                      const KnownRuntime& runtime) {
  TreeMember& member = host.member();
  if (member.unsampled) return;
  if ((!host.has_vms() && outside_.Take(member)) || host.is_gone()) return;
  Warn(fmt::format(
      "{} loads {} after its start and cannot be sampled from outside, so that "
      "runtime's functions are missing; add its library to LD_PRELOAD",
      member.name, runtime.name));
}

void TreeCollector::SampleTheRestFromOutside() {
  const int64_t patience_ns =
      std::max(300 * kMillisecondNs, 20 * outside_.period_ns());
  for (const auto& member : tree_.Living()) {
    const auto found = hosts_.find(member->pid);
    if (found != hosts_.end()) {
      HostProcess& host = *found->second;
      if (!host.samples_itself() || member->is_unreadable) continue;
      if (!member->unsampled && is_open_ &&
          host.HasGoneWithoutTicks(patience_ns))
        member->unsampled = Unsampled::kNoTicks;
      if (!member->unsampled) continue;
      host.KeepClocks(PerfPeriodNs(), switchboard_.board());
      host.Acknowledge(/*has_flushed=*/false);
    }
    if (!outside_.TakeIfWanted(*member) &&
        member->unsampled == Unsampled::kNoTicks)
      member->unsampled.reset();
  }
  TakeInTargets();
}

void TreeCollector::TakeInTargets() {
  for (std::shared_ptr<Target>& target : outside_.TakeNewTargets()) {
    std::shared_ptr<TreeMember> member = tree_.FindOrAdd(target->pid());
    if (const auto earlier = hosts_.extract(member->pid))
      Retire(*earlier.mapped());
    member->connected_ns = target->start_ns();
    if (options_.modes.needs_hooks()) {
      Warn(member->name +
           " is sampled from outside, which shows its time but not its "
           "allocations, locks or tasks");
    }
    AddHost(std::make_unique<HostProcess>(member, target->TakeFiles(),
                                          target->stream(), target, names_));
  }
}

void TreeCollector::Stop() {
  if (is_stopped_) return;
  Review();
  outside_.Stop();
  TakeInTargets();
  is_on_ = false;
  for (const auto& [pid, host] : hosts_)
    host->KeepClocks(0, switchboard_.board());
  switchboard_.Close();
  for (const auto& [pid, host] : hosts_) Drain(*host, /*is_last=*/true);
  if (is_open_) CloseWindow(NowNs());
  hosts_.clear();
  is_stopped_ = true;
}

void TreeCollector::AnswerCalls(int socket) {
  for (int count = 0; count < kMostCallsAtOnce; ++count) {
    const std::optional<Switchboard::Call> call = switchboard_.Accept(socket);
    if (!call) {
      // With no descriptor to take the call with, polling again would spin.
      if (errno == EMFILE || errno == ENFILE) usleep(1000);
      return;
    }
    Admit(*call);
  }
}

void TreeCollector::Admit(const Switchboard::Call& call) {
  std::shared_ptr<TreeMember> member = tree_.Find(call.peer.pid);
  if (member == nullptr) {
    ++counts_[Count::kStrangers];
    return;
  }
  HostFiles files(call.peer);
  const bool reads_blocked = outside_.CanReadBlockedThreadsOf(member->pid);
  Mapping<StreamHeader> mapping = switchboard_.SendStream(call, reads_blocked);
  // The program before an exec.
  if (const auto earlier = hosts_.extract(member->pid))
    Retire(*earlier.mapped());
  if (mapping == nullptr) return;
  member->connected_ns = NowNs();
  const size_t bytes = mapping.get_deleter().bytes;
  const TargetStream stream(std::move(mapping), bytes);
  AddHost(std::make_unique<HostProcess>(
      member, std::move(files), stream,
      reads_blocked ? outside_.Join(member->pid, stream) : nullptr, names_));
}

void TreeCollector::AddHost(std::unique_ptr<HostProcess> host) {
  TreeMember& member = host->member();
  member.unsampled.reset();
  if (is_open_) host->OpenSession(session_options_);
  if (is_open_ && member.pid == command_) Flush(*host, /*complete=*/false);
  hosts_[member.pid] = std::move(host);
  round_gap_ns_ = 0;
  next_round_ns_ = std::min(next_round_ns_, NowNs() + kShortestRoundGapNs);
}

void TreeCollector::Round(bool is_due) {
  if (is_due) Review();
  const int64_t now_ns = NowNs();
  if (now_ns >= deadline_ns_) Stop();
  const bool flushes = now_ns >= next_flush_ns_;
  if (flushes && !is_stopped_) {
    next_flush_ns_ = now_ns + kFlushGapNs;
    PostPeriods();
  }
  for (const auto& [pid, host] : hosts_) {
    const bool wants_flush = host->wants_flush();
    Drain(*host, /*is_last=*/false);
    if (host->TakeToggle() && options_.toggle_signal != 0) Toggle();
    if (flushes || wants_flush) Flush(*host, wants_flush);
    host->KeepClocks(PerfPeriodNs(), switchboard_.board());
    host->Acknowledge(wants_flush);
  }

  // If windows come faster than they can be written, this one gets longer.
  const bool turns = now_ns >= window_end_ns_ && !destination_.is_behind();
  if (!is_stopped_ && (turns || is_on_ != is_open_)) {
    if (is_open_) CloseWindow(now_ns);
    if (is_on_) OpenWindow(now_ns);
    PostPeriods();
    for (const auto& [pid, host] : hosts_)
      host->KeepClocks(PerfPeriodNs(), switchboard_.board());
  }

  if (!is_due) return;
  round_gap_ns_ =
      std::clamp(std::exchange(has_changed_, false) ? 0 : 2 * round_gap_ns_,
                 kShortestRoundGapNs, kLongestRoundGapNs);
  next_round_ns_ = now_ns + round_gap_ns_;
  for (const int64_t end_ns : {window_end_ns_, deadline_ns_}) {
    if (end_ns > now_ns) next_round_ns_ = std::min(next_round_ns_, end_ns);
  }
}

void TreeCollector::Drain(HostProcess& host, bool is_last) {
  TreeMember& member = host.member();
  const std::string name = host.name();
  if (!name.empty()) {
    if (!member.unsampled) member.name = name;
    if (host.session() != nullptr) host.session()->NameProcess(name);
  }
  has_changed_ |= host.Drain(is_last);
  tree_.AddSampled(member, host.TakeSampledNs());
  tree_.LeaveOut(member, host.TakeHelperCpuNs());
  for (const std::string& warning : host.TakeWarnings()) Warn(warning);

  const std::optional<Unsampled> reason = ReasonIn(host.notice().state);
  if (reason &&
      (!member.unsampled || member.unsampled == Unsampled::kUnknown)) {
    member.unsampled = reason;
  }
}

void TreeCollector::Retire(HostProcess& host) {
  host.Abandon();
  if (host.target() != nullptr) outside_.Remove(*host.target());
  Drain(host, /*is_last=*/true);
  TreeMember& member = host.member();
  tree_.NoteLastWord(member, host.notice().cpu_ns);
  if (!member.unsampled &&
      (host.samples_itself()
           ? host.notice().state == preload::HostState::kInExec
           : !member.has_ended)) {
    tree_.NoteExec(member, NowNs());
  }
  CloseSession(host);
}

void TreeCollector::Flush(HostProcess& host, bool complete) {
  if (host.session() == nullptr || !destination_.writes_live()) return;
  // The tree's CPU time is added at the end.
  host.session()->Update(NowNs(), 0);
  destination_.Flush(host, host.member().pid == command_, complete);
}

void TreeCollector::CloseSession(HostProcess& host) {
  std::unique_ptr<Session> session = host.CloseSession();
  if (session == nullptr) return;
  const bool is_command = host.member().pid == command_;
  if (session->is_empty() && !(is_command && destination_.writes_live())) {
    counts_ += session->counts();
    return;
  }
  session->Update(NowNs(), 0);
  destination_.Add(host, is_command, std::move(session));
}

void TreeCollector::OpenWindow(int64_t now_ns) {
  if (!is_open_) tree_.TakeAccount();
  Recording& recording = session_options_.recording;
  recording.start_monotonic_ns = now_ns;
  // In this order, a delay cannot put the start before the window's boundary.
  const int64_t since_ns = NowNs() - now_ns;
  recording.start_unix_ns = ReadClock(CLOCK_REALTIME) - since_ns;
  for (const auto& [pid, host] : hosts_) host->OpenSession(session_options_);
  if (options_.rotate_seconds != 0) {
    window_end_ns_ = NextWindowEndNs(
        std::llround(options_.rotate_seconds * 1000) * kMillisecondNs);
  }
  is_open_ = true;
}

void TreeCollector::CloseWindow(int64_t now_ns) {
  CpuAccount account = tree_.TakeAccount();
  for (const auto& [pid, host] : hosts_) CloseSession(*host);
  outside_.MoveCountsInto(counts_);
  Replayer nobody;
  const std::unique_ptr<Session> base = nobody.MakeSession(session_options_);
  base->AddCounts(std::exchange(counts_, {}));
  for (const std::string& warning : warnings_) base->Warn(warning);
  base->Update(now_ns, 0);
  destination_.End({std::move(*base).Finish(), std::move(account)});
  window_end_ns_ = INT64_MAX;
  // A window that follows at once starts where this one's account ends.
  is_open_ = is_on_;
}

void TreeCollector::PostPeriods() {
  preload::Board& board = switchboard_.board();
  if (engine_) {
    const ClockPeriods periods =
        RealPeriods(*engine_, session_options_.recording.period_ns);
    board.perf_period_ns = periods.perf_ns;
    board.timer_period_ns = is_on_ ? periods.timer_ns : kIdleTimerPeriodNs;
  }
  board.is_on = is_on_;
  outside_.SetOn(is_on_);
}

int64_t TreeCollector::PerfPeriodNs() const {
  return engine_ == Engine::kPerf && is_open_
             ? switchboard_.board().perf_period_ns.load()
             : 0;
}

}  // namespace tickwell
