// Rotation says when a run's windows end, and files each one.
//
// Threads: one at a time.

#pragma once

#include <functional>
#include <optional>

#include "profiler/record/output/live_file.h"
#include "profiler/record/output/window_files.h"

namespace tickwell {

// Writes a whole file. Without one, a window is a .tw file that is written as
// it is recorded, so that a host which is killed loses little.
using SaveWindow =
    std::function<Status(const Profile&, const std::string& path)>;

class Rotation {
 public:
  // `period_ns` is zero if only a signal ends windows.
  Rotation(WindowFiles files, SaveWindow save, int64_t period_ns)
      : files_(std::move(files)),
        save_(std::move(save)),
        period_ns_(period_ns) {}

  bool writes_live() const { return !save_; }
  // On CLOCK_MONOTONIC, for a window that starts now.
  int64_t NextEndNs() const {
    return period_ns_ != 0 ? NextWindowEndNs(period_ns_) : INT64_MAX;
  }

  // Returns the file to write the window to, if it is written live.
  std::optional<LiveFile> Open(int64_t start_unix_ns);
  // `file` is what Open returned, and is complete.
  Status Close(const Profile& window, const std::optional<LiveFile>& file);

 private:
  WindowFiles files_;
  SaveWindow save_;
  int64_t period_ns_;
  std::string path_;
};

}  // namespace tickwell
