// Rotation says when a run's windows open and close, and files each one.
//
// Threads: one at a time.

#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "profiler/record/session.h"
#include "profiler/record/window_files.h"

namespace tickwell {

// Writes a whole file. Without one, a window is a .tw file that is written as
// it is recorded, so that a host which is killed loses little.
using SaveWindow =
    std::function<Status(const Profile&, const std::string& path)>;

class Rotation {
 public:
  // Either of `period_ns` and `toggle_signal` may be zero.
  Rotation(WindowFiles files, SaveWindow save, int64_t period_ns,
           int toggle_signal);

  void ReadSignal();
  // Whether there should be a window, as of ReadSignal.
  bool is_on() const { return is_on_; }
  bool is_open() const { return !path_.empty(); }
  int64_t end_ns() const { return end_ns_; }

  void Open(Session& session);
  // `session` must be up to date.
  Status Close(Session& session);

 private:
  WindowFiles files_;
  SaveWindow save_;
  int64_t period_ns_;
  int toggle_signal_;
  uint32_t toggles_at_start_;
  bool is_on_;
  std::string path_;
  int64_t end_ns_ = INT64_MAX;
};

}  // namespace tickwell
