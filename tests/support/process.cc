#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "profiler/base/files.h"

namespace tickwell::testing {
namespace {

void Redirect(int fd, const std::string& path, int flags) {
  dup2(open(path.c_str(), flags | O_CLOEXEC, 0600), fd);
}

double Seconds(timeval time) { return time.tv_sec + time.tv_usec / 1e6; }

}  // namespace

Scratch::Scratch()
    : folder_(std::filesystem::temp_directory_path() / "tickwell-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error(folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::Path(std::string_view name) const {
  return fmt::format("{}/{}", folder_, name);
}

std::vector<std::string> Scratch::List(std::string_view prefix) const {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().filename().native().starts_with(prefix))
      paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string Scratch::Write(std::string_view name,
                           std::string_view bytes) const {
  if (!WriteFile(Path(name), bytes)) throw std::runtime_error(Path(name));
  return Path(name);
}

Outcome RunProgram(const std::vector<std::string>& command,
                   const RunOptions& options) {
  const Scratch streams;
  const std::string in = streams.Write("in", options.input);
  const std::string out = streams.Path("out");
  const std::string err = streams.Path("err");
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) {
    argv.push_back(const_cast<char*>(word.c_str()));
  }
  argv.push_back(nullptr);

  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("fork failed");
  if (child == 0) {
    Redirect(STDIN_FILENO, in, O_RDONLY);
    Redirect(STDOUT_FILENO, out, O_WRONLY | O_CREAT);
    Redirect(STDERR_FILENO, err, O_WRONLY | O_CREAT);
    for (const std::string& setting : options.environment) {
      putenv(const_cast<char*>(setting.c_str()));
    }
    if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
      execvp(argv[0], argv.data());
    }
    _exit(127);
  }
  int status = 0;
  rusage usage = {};
  TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage));
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  return {
      .exit_code =
          WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
      .out = ReadFile(out).value(),
      .err = ReadFile(err).value(),
      .wall_seconds = elapsed.count(),
      .cpu_seconds = Seconds(usage.ru_utime) + Seconds(usage.ru_stime),
      .peak_rss_kb = usage.ru_maxrss,
  };
}

bool IsInstalled(const std::string& program) {
  return RunProgram({program, "--version"}).exit_code != 127;
}

Outcome RunTickwell(std::vector<std::string> arguments,
                    const RunOptions& options) {
  arguments.insert(arguments.begin(), AbsolutePath("profiler/cli/tickwell"));
  return RunProgram(arguments, options);
}

std::string AbsolutePath(std::string_view path) {
  return std::filesystem::absolute(path);
}

}  // namespace tickwell::testing
