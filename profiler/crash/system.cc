#include "profiler/crash/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstring>
#include <ctime>

namespace tickwell::crash {
namespace {

// Through syscall(), as everything here that waits: libc's own wrappers would
// act on a pending pthread_cancel.
template <typename... Args>
SIGNAL_SAFE int OpenInProc(fmt::format_string<Args...> format, Args&&... args) {
  char path[64] = {};
  fmt::format_to_n(path, sizeof(path) - 1, format, std::forward<Args>(args)...);
  return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

[[noreturn]] SIGNAL_SAFE void RunAsChild(void (*work)()) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  struct sigaction quit = {};
  quit.sa_handler = [](int) { _exit(1); };
  sigset_t mask;
  sigfillset(&mask);
  for (const int signal : kCrashSignals) {
    sigaction(signal, &quit, nullptr);
    sigdelset(&mask, signal);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  work();
  _exit(0);
}

SIGNAL_SAFE ChildEnd AwaitExit(pid_t child, Deadline deadline) {
  do {
    int status = 0;
    const long result =
        syscall(SYS_wait4, child, &status, WNOHANG | __WALL, nullptr);
    // A host that ignores SIGCHLD leaves no status to see.
    if (result != 0) return status == 0 ? ChildEnd::kDone : ChildEnd::kFailed;
    Nap();
  } while (!deadline.has_passed());
  return ChildEnd::kTimedOut;
}

SIGNAL_SAFE ChildEnd Supervise(pid_t child, Deadline deadline) {
  if (child < 0) return ChildEnd::kNotStarted;
  const ChildEnd end = AwaitExit(child, deadline);
  if (end == ChildEnd::kTimedOut) {
    constexpr int kDyingMs = 200;
    kill(child, SIGKILL);
    AwaitExit(child, Deadline::In(kDyingMs));
  }
  return end;
}

}  // namespace

int64_t Deadline::NowMs() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

void Nap() {
  const timespec nap = {0, 500'000};
  syscall(SYS_nanosleep, &nap, nullptr);
}

std::string_view ReadTaskFile(pid_t process, pid_t thread, const char* name,
                              std::span<char> room) {
  const int fd = OpenInProc("/proc/{}/task/{}/{}", process, thread, name);
  if (fd < 0) return {};
  const long size = syscall(SYS_read, fd, room.data(), room.size());
  syscall(SYS_close, fd);
  return {room.data(), size > 0 ? static_cast<size_t>(size) : 0};
}

void ForEachThread(pid_t process, void (*visit)(pid_t)) {
  const int fd = OpenInProc("/proc/{}/task", process);
  if (fd < 0) return;
  alignas(dirent64) char entries[1024];
  for (ssize_t size; (size = getdents64(fd, entries, sizeof(entries))) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + at);
      const char* name = entry->d_name;
      pid_t thread = 0;
      std::from_chars(name, name + strlen(name), thread);
      if (thread != 0) visit(thread);
      at += entry->d_reclen;
    }
  }
  syscall(SYS_close, fd);
}

ChildEnd RunInSharingChild(void (*work)(), std::span<char> stack, int kept_fd,
                           Deadline deadline) {
  struct Job {
    void (*work)();
    unsigned kept_fd;
  } job = {work, static_cast<unsigned>(kept_fd)};
  const auto start = [](void* argument) -> int {
    const Job own = *static_cast<Job*>(argument);
    // Makes room, in a host that crashed for lack of descriptors.
    if (own.kept_fd > 0) close_range(0, own.kept_fd - 1, 0);
    close_range(own.kept_fd + 1, ~0U, 0);
    RunAsChild(own.work);
  };
  return Supervise(clone(start, stack.data() + stack.size(), CLONE_VM, &job),
                   deadline);
}

ChildEnd RunInCopy(void (*work)(), Deadline deadline) {
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (child == 0) RunAsChild(work);
  return Supervise(child, deadline);
}

}  // namespace tickwell::crash
