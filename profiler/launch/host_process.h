// HostProcess is the collector's side of one recorded program: it replays that
// program's stream, which it does not trust, into a session.

#pragma once

#include <optional>
#include <set>

#include "profiler/launch/host_clocks.h"
#include "profiler/launch/known_runtimes.h"
#include "profiler/launch/name_sources.h"
#include "profiler/launch/process_tree.h"
#include "profiler/record/output/live_file.h"
#include "profiler/record/outside/target.h"
#include "profiler/record/replay/replayer.h"

namespace tickwell {

class HostProcess final : private HostAccess {
 public:
  // `target` is what reads it from outside into that stream, if anything does.
  HostProcess(std::shared_ptr<TreeMember> member, HostFiles files,
              TargetStream stream, std::shared_ptr<Target> target,
              NameSources& names);

  // Until then its ticks are dropped.
  void OpenSession(const SessionOptions& options);
  // Null if none is open.
  Session* session() { return session_.get(); }
  std::unique_ptr<Session> CloseSession();

  // Replays what has come. `is_last` says that nothing more will be read.
  // Returns whether threads have come or gone, or names had to be looked up.
  bool Drain(bool is_last);
  // Gives its threads perf events, or takes them away if `period_ns` is zero.
  void KeepClocks(int64_t period_ns, const preload::Board& board);
  // Lets go a thread that is waiting for any of that, or for its flush.
  void Acknowledge(bool has_flushed);

  // Each says what has happened since the last call.
  int64_t TakeSampledNs();
  int64_t TakeHelperCpuNs() { return header().helper_cpu_ns.exchange(0); }
  bool TakeToggle() { return header().notice.toggles.exchange(0) != 0; }
  std::vector<std::string> TakeWarnings() {
    return std::exchange(warnings_, {});
  }

  bool wants_flush() const { return header().notice.flushes != 0; }
  // Whether it has used that much user time since its last sample.
  bool HasGoneWithoutTicks(int64_t user_ns);

  // One that it has loaded after its start, when adapters are chosen. Or null.
  const KnownRuntime* TakeLateRuntime() {
    return std::exchange(late_runtime_, nullptr);
  }
  // Whether any runtime reports its frames from inside.
  bool has_vms() const { return !describers_.empty(); }
  // Has it stop sampling itself.
  void Abandon() { header().is_abandoned = 1; }

  // Whether the program has ended, or the process has gone on to another.
  bool is_gone() const;
  const preload::Notice& notice() const { return header().notice; }
  Target* target() const { return target_.get(); }
  bool samples_itself() const {
    return target_ == nullptr || target_->has_own_capture();
  }
  TreeMember& member() const { return *member_; }
  // Empty until the process has said it.
  std::string name() const;

  std::optional<LiveFile> file;

 private:
  StreamHeader& header() const { return stream_.header(); }
  // Whether `target_` reads the blocked threads of one that samples itself.
  bool is_joined() const {
    return target_ != nullptr && target_->has_own_capture();
  }
  void WriteCodeLogs();

  void NoteRuntime(const std::string& path, bool is_loaded_at_start);

  bool Describe(VmId, Describer describer, uint64_t id,
                std::span<const std::byte> note,
                tw_function& function) override;
  std::string SystemNameOf(ThreadKey thread) override;
  void AskForNotesAgain() override { ++header().note_generation; }
  void OnModule(const HostModule& module) override;
  void OnUnknownCode() override { has_new_unknown_code_ = true; }
  void OnThreadStart(ThreadKey thread) override;
  void OnThreadEnd(ThreadKey thread) override;
  void OnVm(VmId vm, Describer describer) override;
  void OnVmState(uint32_t state, const std::string& name) override;
  void OnWarning(const std::string& text) override;
  void OnCodeLog(const LogCode& event) override;

  struct CodeLogFile {
    std::string unwritten;
    bool exists = false;
  };

  const std::shared_ptr<TreeMember> member_;
  HostFiles files_;
  const TargetStream stream_;
  const std::shared_ptr<Target> target_;
  NameSources& names_;
  HostClocks clocks_;
  RingReader reader_;
  Replayer replayer_{*this};
  std::unique_ptr<Session> session_;
  std::array<CodeLogFile, 2> code_logs_;
  std::vector<std::string> warnings_;
  std::set<const KnownRuntime*> runtimes_;
  std::set<Describer> describers_;
  const KnownRuntime* late_runtime_ = nullptr;
  const KnownRuntime* unreadable_runtime_ = nullptr;
  std::string main_thread_name_;
  int64_t taken_sampled_ns_ = 0;
  // At the last look for ticks.
  int64_t looked_sampled_ns_ = 0;
  int64_t looked_cpu_ns_ = 0;
  int64_t next_look_ns_ = 0;
  std::optional<int64_t> user_ns_without_ticks_from_;
  int64_t naming_ns_ = 0;  // In this drain.
  int64_t next_view_ns_ = 0;
  bool has_new_unknown_code_ = false;
  bool has_changed_ = false;
};

}  // namespace tickwell
