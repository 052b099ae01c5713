#include "profiler/launch/node.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace tickwell {
namespace {

// Without the second, all interpreted functions share one piece of code.
constexpr char kNodeFlags[] = "--perf-prof --interpreted-frames-native-stack";

bool NamesNode(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name == "node" || name == "nodejs";
}

// "#!/usr/bin/node", or "#!/usr/bin/env -S node --flag".
bool IsNodeScript(const std::string& program) {
  char start[256];
  const int fd = open(program.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  const ssize_t size = read(fd, start, sizeof start);
  close(fd);
  std::string_view line(start, std::max<ssize_t>(size, 0));
  if (!line.starts_with("#!")) return false;
  line = line.substr(2, line.find('\n') - 2);
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    if (NamesNode(word)) return true;
    line.remove_prefix(std::min(word.size() + 1, line.size()));
  }
  return false;
}

std::string_view UsersNodeOptions() {
  const char* options = getenv("NODE_OPTIONS");
  return options == nullptr ? "" : options;
}

bool HasPerfFlag(std::string_view text) {
  return text.find("--perf-prof") != std::string_view::npos ||
         text.find("--perf-basic-prof") != std::string_view::npos;
}

}  // namespace

bool NeedsNodeFlags(const std::string& program,
                    const std::vector<std::string>& command) {
  return (NamesNode(program) || IsNodeScript(program)) &&
         !HasPerfFlag(UsersNodeOptions()) &&
         std::none_of(command.begin(), command.end(), HasPerfFlag);
}

void SetNodeEnvironment(const std::string& dump_folder) {
  // The user's come last, and so can overrule ours.
  const std::string options =
      fmt::format("{} {}", kNodeFlags, UsersNodeOptions());
  setenv("NODE_OPTIONS", options.c_str(), /*overwrite=*/1);
  setenv("TICKWELL_NODE_FOLDER", dump_folder.c_str(), /*overwrite=*/1);
}

}  // namespace tickwell
