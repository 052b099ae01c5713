// Runs real programs for tests and benchmarks. Both start in their runfiles
// folder, so a `data` dependency is found at its path in the workspace.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tickwell::testing {

// A new folder that is removed, with its contents, on destruction.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::string& folder() const { return folder_; }
  std::string Path(std::string_view name) const;
  // The paths of its files whose names start so, in order.
  std::vector<std::string> List(std::string_view prefix) const;
  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view bytes) const;

 private:
  std::string folder_;
};

struct RunOptions {
  std::string input;
  std::string directory;
  std::vector<std::string> environment;  // "NAME=value", added to ours.
};

struct Outcome {
  int exit_code = 0;  // 128 + N if signal N ended it.
  std::string out;
  std::string err;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  long peak_rss_kb = 0;
};

// Searches PATH for the program. Exit code 127 means that it is not there.
Outcome RunProgram(const std::vector<std::string>& command,
                   const RunOptions& options = {});

bool IsInstalled(const std::string& program);

// Runs `tickwell`; needs //profiler/cli:tickwell in `data`.
Outcome RunTickwell(std::vector<std::string> arguments,
                    const RunOptions& options = {});

// Without following links, so that runfiles keep their neighbours.
std::string AbsolutePath(std::string_view path);

}  // namespace tickwell::testing
