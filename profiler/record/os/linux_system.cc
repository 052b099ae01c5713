#include "profiler/record/os/linux_system.h"

#include <absl/cleanup/cleanup.h>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "profiler/unwind/registers.h"

extern "C" void* __libc_stack_end;

namespace tickwell {
namespace {

std::string ReadTaskFile(pid_t tid, const char* name) {
  return ReadProcFile(fmt::format("/proc/self/task/{}/{}", tid, name));
}

// Calls visit(number, fd) for each entry, where `fd` is the open folder's. Not
// opendir, which would use the host's malloc.
template <typename Visit>
void ForEachNumberIn(const char* folder, Visit visit) {
  const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return;
  const absl::Cleanup closer = [fd] { close(fd); };
  alignas(dirent64) char buffer[4096];
  ssize_t size = 0;
  while ((size = getdents64(fd, buffer, sizeof(buffer))) > 0) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer + at);
      const char first = entry->d_name[0];
      if (first >= '0' && first <= '9') visit(std::atoi(entry->d_name), fd);
      at += entry->d_reclen;
    }
  }
}

}  // namespace

std::string ReadProcFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return {};
  char text[1024];
  const ssize_t size = read(fd, text, sizeof(text));
  close(fd);
  return size > 0 ? std::string(text, size - 1) : std::string();
}

std::vector<int> ListNumbersIn(const char* folder) {
  std::vector<int> numbers;
  ForEachNumberIn(folder, [&](int number, int) { numbers.push_back(number); });
  return numbers;
}

std::vector<pid_t> ListThreads() { return ListNumbersIn("/proc/self/task"); }

bool ThreadExists(pid_t tid) { return tgkill(getpid(), tid, 0) == 0; }

bool MainThreadHasEnded() {
  // "pid (name) state ...", where the name may hold anything.
  const std::string stat = ReadTaskFile(getpid(), "stat");
  const size_t name_end = stat.rfind(')');
  return name_end != std::string::npos && stat.compare(name_end, 3, ") Z") == 0;
}

std::string SystemThreadName(pid_t tid) { return ReadTaskFile(tid, "comm"); }

std::string ProcessName() { return program_invocation_short_name; }

std::string WorkingDirectory() {
  char path[PATH_MAX];
  return getcwd(path, sizeof(path)) != nullptr ? path : "";
}

unwind::AddressRange OwnStack() {
  // For the main thread, pthread_getattr_np would parse /proc/self/maps.
  if (gettid() == getpid()) return MainStack();
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  const auto start = reinterpret_cast<uintptr_t>(low);
  return {start, start + size};
}

unwind::AddressRange OwnStackOfSize(size_t bytes) {
  // glibc keeps a thread's record at the top of its stack, within this much.
  constexpr size_t kRecordBytes = 8 << 10;
  const uintptr_t record = pthread_self();
  const unwind::AddressRange stack = {record + kRecordBytes - bytes, record};
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return bytes > kRecordBytes && stack.Contains(here) ? stack
                                                      : unwind::AddressRange{};
}

unwind::AddressRange MainStack() {
  // The kernel maps nothing else this close below the stack.
  constexpr rlim_t kReservedBytes = 64 << 20;
  rlimit limit = {};
  getrlimit(RLIMIT_STACK, &limit);
  const auto top = reinterpret_cast<uintptr_t>(__libc_stack_end);
  return {top - std::min(limit.rlim_cur, kReservedBytes), top};
}

ThreadPosition ReadThreadPosition(pid_t tid) {
  return ParseThreadPosition(ReadTaskFile(tid, "syscall"));
}

ThreadPosition ParseThreadPosition(const std::string& text) {
  // "running", or the call's number and arguments and then "SP PC".
  if (text == "running") return {.state = ThreadPosition::kRunnable};
  const size_t pc_at = text.rfind(' ');
  if (pc_at == std::string::npos || pc_at == 0) return {};
  const size_t sp_at = text.rfind(' ', pc_at - 1);
  if (sp_at == std::string::npos) return {};
  char* next = nullptr;
  const long call = std::strtol(text.c_str(), &next, 10);
  std::array<uint64_t, 6> arguments = {};
  for (uint64_t& argument : arguments)
    argument = std::strtoull(next, &next, 16);
  return {.state = ThreadPosition::kBlocked,
          .sp = std::strtoull(&text[sp_at], nullptr, 16),
          .pc = std::strtoull(&text[pc_at], nullptr, 16),
          .wait = WaitInCall(call, arguments)};
}

bool UseOwnDescriptors(std::span<const int> kept) {
  const auto is_kept = [&](int fd) {
    return std::ranges::count(kept, fd) != 0;
  };
  const int end = kept.empty() ? 0 : std::ranges::max(kept) + 1;
  if (close_range(end, ~0U, CLOSE_RANGE_UNSHARE) == 0) {
    for (int fd = 0, first = 0; fd < end; ++fd) {
      if (!is_kept(fd)) continue;
      if (first < fd) close_range(first, fd - 1, 0);
      first = fd + 1;
    }
  } else {
    // Before Linux 5.9.
    if (unshare(CLONE_FILES) != 0) return false;
    ForEachNumberIn("/proc/thread-self/fd", [&](int fd, int folder_fd) {
      if (fd != folder_fd && !is_kept(fd)) close(fd);
    });
  }
  // So that a stray write to a standard stream cannot reach a file of ours.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) open("/dev/null", O_RDWR);
  return true;
}

void FutexWait(const std::atomic<uint32_t>& word, uint32_t expected,
               int64_t timeout_ns) {
  const timespec timeout = ToTimespec(std::max<int64_t>(timeout_ns, 0));
  unwind::RawSyscall(SYS_futex, reinterpret_cast<uintptr_t>(&word), FUTEX_WAIT,
                     expected, reinterpret_cast<uintptr_t>(&timeout));
}

void FutexWakeAll(const std::atomic<uint32_t>& word) {
  unwind::RawSyscall(SYS_futex, reinterpret_cast<uintptr_t>(&word), FUTEX_WAKE,
                     INT_MAX);
}

}  // namespace tickwell
