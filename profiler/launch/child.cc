#include "profiler/launch/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "profiler/base/result.h"

namespace tickwell {
namespace {

sigset_t WatchedSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1,
                           SIGUSR2, SIGALRM, SIGWINCH, SIGPIPE, SIGXFSZ}) {
    sigaddset(&signals, signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal)
    sigaddset(&signals, signal);
  return signals;
}

tl::unexpected<NotRunnable> CannotRun(const std::string& name, int error) {
  return tl::unexpected(NotRunnable{
      error == ENOENT ? kExitNotFound : kExitNotExecutable,
      fmt::format("cannot run {}: {}", name,
                  error == ENOENT ? "its interpreter is missing"
                                  : std::generic_category().message(error))});
}

}  // namespace

Child::Child() {
  const sigset_t watched = WatchedSignals();
  sigprocmask(SIG_BLOCK, &watched, &inherited_mask_);
  inherited_child_action_ = signal(SIGCHLD, SIG_DFL);
  witness_.emplace();
  signals_ = Descriptor(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK));
}

tl::expected<pid_t, NotRunnable> Child::Start(
    const std::string& path, const std::vector<std::string>& words,
    const std::function<void()>& prepare) {
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i)
    argv[i] = const_cast<char*>(words[i].c_str());
  int failure[2];  // Carries errno if exec fails.
  if (!signals_ || pipe2(failure, O_CLOEXEC) != 0)
    return CannotRun(words[0], errno);
  // What has come so far did not reach the command.
  witness_->Forget();
  pid_ = fork();
  int error = errno;
  if (pid_ == 0) {
    prepare();
    signal(SIGCHLD, inherited_child_action_);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    execvp(path.c_str(), argv.data());
    error = errno;
    _exit(write(failure[1], &error, sizeof(error)) < 0 ? kExitNotExecutable
                                                       : 0);
  }
  close(failure[1]);
  const bool failed = pid_ < 0 || read(failure[0], &error, sizeof(error)) > 0;
  close(failure[0]);
  if (!failed) return pid_;
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
  return CannotRun(words[0], error);
}

void Child::TakeSignals(const Listener& listener) {
  for (signalfd_siginfo info; read(signals_.get(), &info, sizeof(info)) > 0;) {
    const int signal = info.ssi_signo;
    got_interrupt_ |= signal == SIGINT;
    if (signal == SIGCHLD) {
      Reap(listener);
    } else if (!listener.takes(signal)) {
      Forward(info);
    }
  }
}

std::optional<int> Child::exit_code() const {
  if (!status_) return std::nullopt;
  return WIFEXITED(*status_) ? WEXITSTATUS(*status_) : 128 + WTERMSIG(*status_);
}

bool Child::was_interrupted() const {
  return got_interrupt_ && status_ && WIFSIGNALED(*status_) &&
         WTERMSIG(*status_) == SIGINT;
}

void Child::Forward(const signalfd_siginfo& info) {
  const auto sender = static_cast<pid_t>(info.ssi_pid);
  // A failed write of our own names us as the sender.
  if (status_ || sender == getpid()) return;
  const bool has_it =
      witness_->AlsoGot(info.ssi_signo) && getpgid(pid_) == getpgrp();
  if (!has_it && sender != pid_) kill(pid_, info.ssi_signo);
}

void Child::Reap(const Listener& listener) {
  while (true) {
    siginfo_t ended = {};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        ended.si_pid == 0)
      return;
    listener.on_end(ended.si_pid);
    int status = 0;
    waitpid(ended.si_pid, &status, 0);
    if (ended.si_pid == pid_ && !status_) status_ = status;
  }
}

}  // namespace tickwell
