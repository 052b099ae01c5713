// Runs a command under the profiler, and finishes its file.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/launch/executable.h"
#include "profiler/model/profile.h"

namespace tickwell {

struct RecordOptions {
  std::vector<std::string> command;
  std::string output = "profile.tw";
  uint32_t frequency_hz = 1000;
  std::string mode = "cpu";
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
  // Called before the one file of a recording without windows is finished.
  std::function<void()> on_command_end;
  // Writes the profile, or one window of it, to `path`. For windows, this and
  // `warn` are called on another thread.
  std::function<Status(const Profile&, const std::string& path)> save;

  bool has_windows() const { return rotate_seconds != 0 || toggle_signal != 0; }
};

struct Recorded {
  int exit_code;         // The command's.
  bool was_interrupted;  // By a SIGINT that we got too.
  Status saved;
};

// Fails only if the command has not been run.
tl::expected<Recorded, NotRunnable> Record(const RecordOptions& options);

}  // namespace tickwell
