// Records a command or a running process, and finishes its file.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/launch/executable.h"
#include "profiler/model/profile.h"
#include "runtime/include/modes.h"

namespace tickwell {

struct RecordOptions {
  std::vector<std::string> command;
  pid_t pid = 0;  // Instead of a command.
  std::string output = "profile.tw";
  uint32_t frequency_hz = 1000;
  Modes modes = {.cpu = true};
  std::string engine = "auto";
  double duration_seconds = 0;  // Of sampling; the command runs on.
  uint32_t max_depth = 0;       // 0 for the library's default.
  int signal = 0;       // 0 for SIGURG, unless the program handles that.
  bool follow = false;  // Goes on until the command's last process has ended.
  bool crash_report = false;
  std::vector<std::string> adapters;  // Other people's shared libraries.
  uint32_t memory_limit_mb = 0;       // 0 for the library's default.
  uint32_t allocation_interval = 0;   // Likewise.
  double rotate_seconds = 0;
  int toggle_signal = 0;
  uint32_t keep = 0;

  // Told what the user should know before the command ends.
  std::function<void(std::string_view)> warn;
  // Called in the command's process, just before its exec.
  std::function<void()> prepare_command;
  // Called once sampling has begun, after any fork, with signals blocked.
  std::function<void(pid_t subject)> on_start;
  // Called before the one file of a recording without windows is finished.
  std::function<void()> on_command_end;
  // Writes the profile, or one window of it, to `path`. For windows, this and
  // `warn` are called on another thread.
  std::function<Status(Profile, const std::string& path)> save;

  // If set, it gets each window instead, on that other thread.
  std::function<void(Profile)> on_window;

  bool is_from_outside() const { return pid != 0 || engine == "outside"; }
  bool has_windows() const { return rotate_seconds != 0 || toggle_signal != 0; }
};

struct Recorded {
  int exit_code;         // The command's, or 0.
  bool was_interrupted;  // By a SIGINT that we got too.
  Status saved;
};

// Fails only if the command has not been run, or the process not attached to.
tl::expected<Recorded, NotRunnable> Record(const RecordOptions& options);

}  // namespace tickwell
