// NameSources holds what will name a recording's frames once its processes are
// gone: their binaries, kept open in case they are removed, and the places of
// their perf maps and jitdumps.
//
// Threads: one adds while another names.

#pragma once

#include <map>
#include <mutex>
#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"
#include "profiler/process/host_files.h"
#include "profiler/record/code/host_access.h"

namespace tickwell {

class NameSources {
 public:
  // `folder` is private, and gets the logs of code that hosts send. Empty if
  // there will be none.
  explicit NameSources(std::string folder);

  void AddModule(const HostModule& module, HostFiles& files);
  // `own_pid` is the one that the process knows itself by.
  void AddProcessWithUnknownCode(pid_t pid, pid_t own_pid,
                                 const HostView& view);
  std::string PathOfLog(pid_t pid, preload::CodeLog log) const;

  Profile Name(Profile profile) const;

 private:
  struct Process {
    pid_t own_pid;
    HostView view;
    int64_t start_unix_ns;
  };

  // Scripts and their source maps are read with each process's own rights.
  Profile WithOriginalPlaces(Profile profile) const;
  Result<int> FindBinary(const std::string& path,
                         const std::string& build_id) const;

  const std::string folder_;
  const int64_t start_unix_ns_;
  mutable std::mutex mutex_;
  // By path and build id. One that is open is never replaced.
  std::map<std::pair<std::string, std::string>, Result<Descriptor>> binaries_;
  std::map<pid_t, Process> processes_;
};

}  // namespace tickwell
