#include "profiler/launch/group_witness.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

// A service manager signals a unit's processes one after another.
constexpr timespec kSameSignalWithin = {0, 5'000'000};
constexpr int kAnswerPatienceMs = 1000;

// `pkill tickwell` must not reach it, or that would pass for the group's
// signal.
void TakeAnotherName() {
  constexpr std::string_view kName = "(signals)";
  prctl(PR_SET_NAME, kName.data());
  const size_t bytes = ReadProcessFile(getpid(), "cmdline").size();
  if (bytes <= kName.size() ||
      ReadProcessFile(getpid(), "cmdline").rfind(program_invocation_name, 0) !=
          0) {
    return;
  }
  std::memset(program_invocation_name, 0, bytes);
  kName.copy(program_invocation_name, kName.size());
}

[[noreturn]] void Witness(int socket) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  TakeAnotherName();
  // A reader of the command's output must not wait for this process.
  dup2(socket, STDIN_FILENO);
  if (close_range(STDOUT_FILENO, ~0U, 0) != 0) {
    for (const int fd : ListNumbersIn("/proc/self/fd")) {
      if (fd != STDIN_FILENO) close(fd);
    }
  }
  for (int signal = 0; read(STDIN_FILENO, &signal, sizeof(signal)) > 0;) {
    constexpr timespec kNoWait = {};
    while (signal == 0 && sigtimedwait(&all, nullptr, &kNoWait) > 0) {
    }
    sigset_t asked;
    sigemptyset(&asked);
    const bool got_it = sigaddset(&asked, signal) == 0 &&
                        sigtimedwait(&asked, nullptr, &kSameSignalWithin) > 0;
    send(STDIN_FILENO, &got_it, sizeof(got_it), MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

GroupWitness::GroupWitness() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  pid_ = fork();
  if (pid_ == 0) Witness(theirs.get());
}

GroupWitness::~GroupWitness() {
  socket_ = Descriptor();
  // It may have been stopped, so it is killed, unless it has been waited for.
  if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
}

bool GroupWitness::AlsoGot(int signal) {
  bool got_it = false;
  // An answer that came too late.
  while (recv(socket_.get(), &got_it, sizeof(got_it), MSG_DONTWAIT) > 0) {
  }
  pollfd answer = {socket_.get(), POLLIN};
  return send(socket_.get(), &signal, sizeof(signal),
              MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
         poll(&answer, 1, kAnswerPatienceMs) > 0 &&
         recv(socket_.get(), &got_it, sizeof(got_it), 0) > 0 && got_it;
}

}  // namespace tickwell
