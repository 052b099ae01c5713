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

struct Account {
  double cpu_ns = 0;
  double waiting_for_cpu_ns = 0;
};

// The kernel's account of a thread is exact only while it sleeps.
Account AccountOf(int pid) {
  while (ProcessFile(pid, "stat").find(") R ") != std::string::npos) usleep(50);
  Account account;
  if (sscanf(ProcessFile(pid, "schedstat").c_str(), "%lf %lf", &account.cpu_ns,
             &account.waiting_for_cpu_ns) != 2) {
    throw std::runtime_error("this kernel has no /proc/PID/schedstat");
  }
  return account;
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
  // Some profilers also interrupt it between turns, which must not count.
  const Account before = pid_ != 0 ? AccountOf(pid_) : Account();
  const auto start = std::chrono::steady_clock::now();
  fputc('\n', input_);
  fflush(input_);
  std::string others;
  double gaps_ns = 0;
  double watched_ns = 1;
  for (char line[256] = "";
       sscanf(line, "turn %d %lf %lf", &pid_, &gaps_ns, &watched_ns) < 1;) {
    others += line;
    if (fgets(line, sizeof(line), output_) == nullptr) {
      throw std::runtime_error(program_ + " ended early: " + others);
    }
  }
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  const Account after = AccountOf(pid_);
  const double waiting_ns =
      after.waiting_for_cpu_ns - before.waiting_for_cpu_ns;
  return {.cpu_seconds = (after.cpu_ns - before.cpu_ns) / 1e9,
          .held_seconds = elapsed.count() - waiting_ns / 1e9,
          .share_in_gaps = gaps_ns / watched_ns};
}

Worker::~Worker() {
  fclose(input_);
  while (fgetc(output_) != EOF) {
  }
  fclose(output_);
  waitpid(child_, nullptr, 0);
}

}  // namespace tickwell::bench
