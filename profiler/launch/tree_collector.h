// TreeCollector is the one collector of all of a command's processes. It
// answers their calls, drains their streams, and turns the windows.
//
// Threads: one. Nothing that a process does makes it wait.

#pragma once

#include <map>

#include "profiler/launch/destination.h"
#include "profiler/launch/outside_hosts.h"
#include "profiler/launch/switchboard.h"
#include "profiler/record/os/linux_clock.h"

namespace tickwell {

class TreeCollector {
 public:
  // `engine` is none if no mode needs a clock. It fills in the board.
  TreeCollector(const RecordOptions& options, std::optional<Engine> engine,
                Switchboard& switchboard, ProcessTree& tree,
                OutsideHosts& outside, NameSources& names,
                Destination& destination);

  void Start(pid_t command);
  // Waits briefly for work, and does it. Returns whether `fd` is readable.
  bool Serve(int fd);
  void Toggle();
  void Warn(const std::string& warning);

  // Brings the tree up to date, and takes in the processes that have ended.
  void Review();
  // Stops every process's clocks, and ends the last window.
  void Stop();
  bool is_stopped() const { return is_stopped_; }

 private:
  void AnswerCalls(int socket);
  void Admit(const Switchboard::Call& call);
  void AddHost(std::unique_ptr<HostProcess> host);
  void TakeInTargets();
  void SampleTheRestFromOutside();
  void FollowLateRuntime(HostProcess& host, const KnownRuntime& runtime);
  void Round(bool is_due);
  void Drain(HostProcess& host, bool is_last);
  void Retire(HostProcess& host);
  void Flush(HostProcess& host, bool complete);
  void CloseSession(HostProcess& host);

  void OpenWindow(int64_t now_ns);
  void CloseWindow(int64_t now_ns);
  void PostPeriods();
  int64_t PerfPeriodNs() const;

  const RecordOptions& options_;
  const std::optional<Engine> engine_;
  Switchboard& switchboard_;
  ProcessTree& tree_;
  OutsideHosts& outside_;
  NameSources& names_;
  Destination& destination_;
  SessionOptions session_options_;

  pid_t command_ = 0;
  std::map<pid_t, std::unique_ptr<HostProcess>> hosts_;
  std::vector<std::string> warnings_;
  Counts counts_;  // Ours, and those of processes that took no sample.
  bool is_on_ = false;
  bool is_open_ = false;
  bool is_stopped_ = false;
  bool has_changed_ = false;
  int64_t last_toggle_ns_ = 0;
  int64_t deadline_ns_ = INT64_MAX;
  int64_t window_end_ns_ = INT64_MAX;
  int64_t round_gap_ns_ = 0;
  int64_t next_round_ns_ = 0;
  int64_t next_flush_ns_ = 0;
};

}  // namespace tickwell
