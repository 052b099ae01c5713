#include "profiler/launch/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace tickwell {
namespace {

sigset_t WatchedSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1,
                           SIGUSR2, SIGALRM, SIGWINCH, SIGPIPE}) {
    sigaddset(&signals, signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) {
    sigaddset(&signals, signal);
  }
  return signals;
}

int WaitAndForward(pid_t child, const sigset_t& signals,
                   const std::function<void()>& meanwhile) {
  constexpr timespec kPause = {0, 100'000'000};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (meanwhile) meanwhile();
    siginfo_t info;
    const int signal =
        sigtimedwait(&signals, &info, meanwhile ? &kPause : nullptr);
    if (signal < 0 || signal == SIGCHLD) continue;
    // The terminal signals the whole group, but tells only the session's leader
    // of a hang-up.
    const bool child_has_it = info.si_code == SI_KERNEL
                                  ? signal != SIGHUP || getsid(0) != getpid()
                                  : info.si_pid == child;
    if (!child_has_it) kill(child, signal);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

tl::unexpected<NotRunnable> CannotRun(const std::string& name, int error) {
  return tl::unexpected(NotRunnable{
      error == ENOENT ? kExitNotFound : kExitNotExecutable,
      fmt::format("cannot run {}: {}", name,
                  error == ENOENT ? "its interpreter is missing"
                                  : std::generic_category().message(error))});
}

}  // namespace

tl::expected<int, NotRunnable> RunChild(
    const std::string& path, const std::vector<std::string>& words,
    const std::function<void()>& prepare,
    const std::function<void()>& meanwhile) {
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) {
    argv[i] = const_cast<char*>(words[i].c_str());
  }
  int failure[2];  // Carries errno if exec fails.
  if (pipe2(failure, O_CLOEXEC) != 0) return CannotRun(words[0], errno);
  const sigset_t signals = WatchedSignals();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
  const sighandler_t inherited_child_action = signal(SIGCHLD, SIG_DFL);

  const pid_t child = fork();
  int error = errno;
  if (child == 0) {
    prepare();
    signal(SIGCHLD, inherited_child_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    execvp(path.c_str(), argv.data());
    error = errno;
    _exit(write(failure[1], &error, sizeof(error)) < 0 ? kExitNotExecutable
                                                       : 0);
  }
  close(failure[1]);
  const bool failed = child < 0 || read(failure[0], &error, sizeof(error)) > 0;
  close(failure[0]);
  const int exit_code =
      child < 0 ? 0 : WaitAndForward(child, signals, meanwhile);
  if (failed) return CannotRun(words[0], error);
  return exit_code;
}

}  // namespace tickwell
