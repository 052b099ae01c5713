#include "bench/runtimes/worker.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <stdexcept>

#include "profiler/base/files.h"

namespace tickwell::bench {
namespace {

std::string ProcessFile(int pid, const char* name) {
  return ReadFile(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

// The kernel's account of a thread is exact only while it sleeps.
void WaitUntilAsleep(int pid) {
  while (ProcessFile(pid, "stat").find(") R ") != std::string::npos) usleep(50);
}

}  // namespace

Worker::Worker(const Command& command) : program_(command.back()) {
  int input[2];
  int output[2];
  if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0) {
    throw std::runtime_error("cannot make a pipe");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDERR_FILENO);
  std::vector<char*> words;
  for (const std::string& word : command) {
    words.push_back(const_cast<char*>(word.c_str()));
  }
  words.push_back(nullptr);
  const int error =
      posix_spawnp(&child_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(input[0]);
  close(output[1]);
  if (error != 0) throw std::runtime_error("cannot run " + command.front());
  input_ = fdopen(input[1], "w");
  output_ = fdopen(output[0], "r");
}

TurnCost Worker::Turn() {
  const auto start = std::chrono::steady_clock::now();
  fputc('\n', input_);
  fflush(input_);
  int pid = 0;
  std::string others;
  for (char line[256] = ""; sscanf(line, "turn %d", &pid) != 1;) {
    others += line;
    if (fgets(line, sizeof(line), output_) == nullptr) {
      throw std::runtime_error(program_ + " ended early: " + others);
    }
  }
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  WaitUntilAsleep(pid);
  const double cpu_before_ns = cpu_ns_;
  const double waiting_before_ns = waiting_ns_;
  if (sscanf(ProcessFile(pid, "schedstat").c_str(), "%lf %lf", &cpu_ns_,
             &waiting_ns_) != 2) {
    throw std::runtime_error("this kernel has no /proc/PID/schedstat");
  }
  return {.cpu_seconds = (cpu_ns_ - cpu_before_ns) / 1e9,
          .held_seconds =
              elapsed.count() - (waiting_ns_ - waiting_before_ns) / 1e9};
}

Worker::~Worker() {
  fclose(input_);
  while (fgetc(output_) != EOF) {
  }
  fclose(output_);
  waitpid(child_, nullptr, 0);
}

}  // namespace tickwell::bench
