// A Destination is where the sessions of a command's processes go: into one
// file at the end, or into a file for each window.

#pragma once

#include <functional>
#include <memory>

#include "profiler/launch/host_process.h"
#include "profiler/launch/parts_folder.h"
#include "profiler/launch/record.h"

namespace tickwell {

// What only the collector knows of a window, or of the whole.
struct Ending {
  Profile base;  // It has the recording's description, and no samples.
  CpuAccount account;
};

class Destination {
 public:
  // Fails if the output cannot be written.
  static Result<std::unique_ptr<Destination>> Create(
      const RecordOptions& options, PartsFolder& parts,
      const NameSources& names);
  virtual ~Destination() = default;

  // Whether sessions log updates, instead of keeping their samples.
  virtual bool writes_live() const = 0;
  // Both are given a session that is up to date.
  virtual void Flush(HostProcess& host, bool is_command, bool complete) = 0;
  virtual void Add(HostProcess& host, bool is_command,
                   std::unique_ptr<Session> session) = 0;

  // Whether it is still busy with earlier windows.
  virtual bool is_behind() const { return false; }
  // After the last Add of a window, or of the whole.
  virtual void End(Ending ending) = 0;
  // Once the command has ended.
  virtual Status Finish() = 0;
};

}  // namespace tickwell
