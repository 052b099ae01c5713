#include "profiler/viewer/browser.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <vector>

namespace tickwell {
namespace {

std::string EnvironmentText(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The path reaches the shell as an argument, never as part of the command.
Status RunBrowser(const std::string& command, const std::string& path) {
  constexpr const char* kPath = "\"$1\"";
  const std::string script =
      command.find("%s") == std::string::npos
          ? command + " " + kPath
          : absl::StrReplaceAll(
                command, {{"'%s'", kPath}, {"\"%s\"", kPath}, {"%s", kPath}});
  const char* arguments[] = {"sh", "-c",         script.c_str(),
                             "sh", path.c_str(), nullptr};
  pid_t child = 0;
  errno = posix_spawn(&child, "/bin/sh", nullptr, nullptr,
                      const_cast<char**>(arguments), environ);
  if (errno != 0) return FailWithErrno("run", command);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
    return FailWithErrno("wait for", command);
  }
  if (status != 0) return Fail("\"{}\" failed", command);
  return {};
}

}  // namespace

Result<std::string> NewTemporaryPage() {
  constexpr std::string_view kSuffix = ".html";
  std::string folder = EnvironmentText("TMPDIR");
  if (folder.empty()) folder = "/tmp";
  std::string path = fmt::format("{}/tickwell-XXXXXX{}", folder, kSuffix);
  const int fd = mkstemps(path.data(), kSuffix.size());
  if (fd < 0) return FailWithErrno("create a file in", folder);
  close(fd);
  return path;
}

Status OpenInBrowser(const std::string& path) {
  // A browser would take a relative path for the name of a site.
  const std::unique_ptr<char, decltype(&std::free)> resolved(
      realpath(path.c_str(), nullptr), std::free);
  if (resolved == nullptr) return FailWithErrno("find", path);
  const std::string absolute_path = resolved.get();
  const std::vector<std::string> commands =
      absl::StrSplit(EnvironmentText("BROWSER"), ':', absl::SkipWhitespace());
  if (commands.empty()) {
    if (EnvironmentText("DISPLAY").empty() &&
        EnvironmentText("WAYLAND_DISPLAY").empty()) {
      return Fail("there is no desktop, and BROWSER is not set");
    }
    return RunBrowser("xdg-open", absolute_path);
  }
  Status status;
  for (const std::string& command : commands) {
    status = RunBrowser(command, absolute_path);
    if (status) break;
  }
  return status;
}

}  // namespace tickwell
