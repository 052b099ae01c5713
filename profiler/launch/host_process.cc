#include "profiler/launch/host_process.h"

#include <fcntl.h>

#include <cstring>

#include "profiler/base/files.h"
#include "profiler/launch/describers.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

// Past this in one drain, names come from notes alone, so that one process
// cannot hold up the others for long.
constexpr int64_t kNamingBudgetNs = kSecondNs;
// A script that a build runs in passing is not worth a warning.
constexpr int64_t kNotableRuntimeNs = 100 * kMillisecondNs;
constexpr size_t kMostWarnings = 20;
constexpr size_t kLongestWarningBytes = 1000;

}  // namespace

HostProcess::HostProcess(std::shared_ptr<TreeMember> member, HostFiles files,
                         TargetStream stream, std::shared_ptr<Target> target,
                         NameSources& names)
    : member_(std::move(member)),
      files_(std::move(files)),
      stream_(std::move(stream)),
      target_(std::move(target)),
      names_(names),
      clocks_(member_->pid),
      reader_(stream_.ring()) {}

void HostProcess::OpenSession(const SessionOptions& options) {
  SessionOptions own = options;
  own.pid = member_->pid;
  own.process_name = member_->name;
  session_ = replayer_.MakeSession(std::move(own));
  replayer_.LimitMemory(options.memory_limit_bytes);
  replayer_.AddSession(session_.get());
  user_ns_without_ticks_from_.reset();
}

std::unique_ptr<Session> HostProcess::CloseSession() {
  replayer_.PayTasksUntil(NowNs());
  replayer_.RemoveSession(session_.get());
  return std::move(session_);
}

bool HostProcess::Drain(bool is_last) {
  naming_ns_ = 0;
  // A process that still runs has not damaged the record that it is writing.
  reader_.BeginRound(/*writers_are_gone=*/is_last && is_gone());
  replayer_.Replay(reader_);
  replayer_.Settle(header().counts, is_last);
  WriteCodeLogs();
  if (unreadable_runtime_ != nullptr &&
      replayer_.sampled_cpu_ns() >= kNotableRuntimeNs)
    OnWarning(std::exchange(unreadable_runtime_, nullptr)->WhatIsMissing());
  if (has_new_unknown_code_ && NowNs() >= next_view_ns_) {
    has_new_unknown_code_ = false;
    next_view_ns_ = NowNs() + kSecondNs;
    names_.AddProcessWithUnknownCode(member_->pid, notice().pid,
                                     files_.LatestView());
    // A host tells of a new library only once a sample is in it, and a JIT's
    // samples may all be elsewhere.
    if (samples_itself() && !has_vms()) {
      for (const MappedRegion& region :
           ParseMemoryMap(ReadProcessFile(member_->pid, "maps"))) {
        if (region.is_executable) NoteRuntime(region.path, false);
      }
    }
  }
  return std::exchange(has_changed_, false) || naming_ns_ != 0;
}

void HostProcess::KeepClocks(int64_t period_ns, const preload::Board& board) {
  const int signal = notice().signal;
  // The events send it with our rights, so it must be one that we offer.
  const bool is_offered = board.signal != 0
                              ? signal == board.signal
                              : signal == SIGURG || signal == SIGWINCH;
  const preload::HostState state = notice().state;
  const bool is_leaving = ReasonIn(state).has_value();
  if (state == preload::HostState::kSampled || is_leaving) {
    const bool ticks = period_ns != 0 && is_offered && !is_leaving;
    const size_t refused = clocks_.Keep(
        ticks ? HostClocks::Setting{signal, period_ns, board.perf_fd}
              : HostClocks::Setting{},
        notice().pid);
    if (refused != 0) header().counts.Add(Count::kThreadsOnTimer, refused);
  }
  if (is_leaving) header().notice.signal = 0;
}

void HostProcess::Acknowledge(bool has_flushed) {
  if (has_flushed) header().notice.flushes = 0;
  if (header().is_awaited != 0 && header().is_awaited.exchange(0) != 0) {
    FutexWakeAll(header().is_awaited);
  }
}

int64_t HostProcess::TakeSampledNs() {
  const int64_t sampled_ns = replayer_.sampled_cpu_ns();
  return sampled_ns - std::exchange(taken_sampled_ns_, sampled_ns);
}

bool HostProcess::HasGoneWithoutTicks(int64_t user_ns) {
  const int64_t sampled_ns = replayer_.sampled_cpu_ns();
  if (std::exchange(looked_sampled_ns_, sampled_ns) != sampled_ns) {
    user_ns_without_ticks_from_.reset();
    return false;
  }
  // The kernel adds up the clock from every thread, which is slow with
  // hundreds.
  constexpr int64_t kLookingShare = 2000;
  const int64_t now_ns = NowNs();
  if (now_ns < next_look_ns_) return false;
  const int64_t cpu_ns = ReadClock(ProcessCpuClock(member_->pid));
  next_look_ns_ =
      now_ns + std::min(kLookingShare * (NowNs() - now_ns), user_ns);
  if (cpu_ns - looked_cpu_ns_ < user_ns / 8) return false;
  looked_cpu_ns_ = cpu_ns;
  // System time is paid only when a long call returns.
  const std::optional<ProcessStat> stat = ReadProcessStat(member_->pid);
  if (stat && !user_ns_without_ticks_from_)
    user_ns_without_ticks_from_ = stat->user_ns;
  return stat && stat->user_ns - *user_ns_without_ticks_from_ >= user_ns;
}

bool HostProcess::is_gone() const {
  return member_->has_ended ||
         ((!samples_itself() ||
           notice().state != preload::HostState::kSampled) &&
          files_.HasLeftItsProgram());
}

std::string HostProcess::name() const {
  char name[sizeof(preload::Notice::name)];
  std::memcpy(name, notice().name, sizeof(name));
  return {name, strnlen(name, sizeof(name))};
}

void HostProcess::WriteCodeLogs() {
  for (size_t i = 0; i < code_logs_.size(); ++i) {
    CodeLogFile& log = code_logs_[i];
    if (log.unwritten.empty()) continue;
    const std::string path =
        names_.PathOfLog(member_->pid, static_cast<preload::CodeLog>(i));
    const int start =
        std::exchange(log.exists, true) ? O_APPEND : O_CREAT | O_TRUNC;
    const Descriptor fd(open(path.c_str(), O_WRONLY | O_CLOEXEC | start, 0600));
    if (!fd || !WriteAll(fd.get(), log.unwritten)) {
      OnWarning(FailWithErrno("write", path).value().message +
                "; some code has no name");
    }
    log.unwritten.clear();
  }
}

bool HostProcess::Describe(VmId, Describer describer, uint64_t id,
                           std::span<const std::byte> note,
                           tw_function& function) {
  const int64_t start_ns = NowNs();
  const bool is_named = DescribeFromOutside(
      describer, naming_ns_ < kNamingBudgetNs ? &files_ : nullptr, id, note,
      function);
  if (is_named) naming_ns_ += NowNs() - start_ns;
  return is_named;
}

std::string HostProcess::SystemNameOf(ThreadKey thread) {
  const pid_t tid = clocks_.FindThread(thread.tid, notice().pid);
  std::string comm = tid != 0 ? ReadProcFile(fmt::format(
                                    "/proc/{}/task/{}/comm", member_->pid, tid))
                              : "";
  if (!comm.empty() && !member_->has_ended && !files_.HasLeftItsProgram()) {
    if (tid == member_->pid) main_thread_name_ = comm;
    return comm;
  }
  if (thread.tid != static_cast<uint64_t>(notice().pid)) return {};
  return !main_thread_name_.empty() ? main_thread_name_ : name();
}

void HostProcess::OnModule(const HostModule& module) {
  names_.AddModule(module, files_);
  // Only the process knows which modules came with its program, and it tells of
  // each one that it runs.
  if (is_joined() && module.index >= TargetCode::kLowestModuleIndex) return;
  NoteRuntime(module.path, module.is_permanent);
}

void HostProcess::NoteRuntime(const std::string& path,
                              bool is_loaded_at_start) {
  const KnownRuntime* runtime = RuntimeInFile(path);
  if (runtime == nullptr || !runtimes_.insert(runtime).second) return;
  const bool is_late = samples_itself() && !is_loaded_at_start;
  if (runtime->describer != Describer::kNone) {
    if (is_late && !describers_.contains(runtime->describer))
      late_runtime_ = runtime;
  } else if (runtime != &kNodeRuntime || is_late || !samples_itself()) {
    unreadable_runtime_ = runtime;
  }
}

void HostProcess::OnThreadStart(ThreadKey thread) {
  clocks_.AddThread(thread.tid);
  has_changed_ = true;
  if (!is_joined()) return;
  if (const pid_t tid = clocks_.FindThread(thread.tid, notice().pid))
    target_->Thread(tid, thread);
}

void HostProcess::OnThreadEnd(ThreadKey thread) {
  clocks_.RemoveThread(thread.tid);
  if (is_joined()) target_->EndOwnThread(thread);
}

void HostProcess::OnVm(VmId vm, Describer describer) {
  describers_.insert(describer);
  if (is_joined()) target_->code().NoteOwnVm(vm, describer);
}

void HostProcess::OnVmState(uint32_t state, const std::string& name) {
  if (is_joined()) target_->code().NoteOwnVmState(state, name);
}

void HostProcess::OnWarning(const std::string& text) {
  if (warnings_.size() < kMostWarnings)
    warnings_.push_back(text.substr(0, kLongestWarningBytes));
}

void HostProcess::OnCodeLog(const LogCode& event) {
  code_logs_[Index(event.log)].unwritten += event.bytes;
}

}  // namespace tickwell
