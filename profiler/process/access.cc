#include "profiler/process/access.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>

#include "profiler/process/descriptor.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

constexpr char kAddCapability[] =
    "give tickwell CAP_SYS_PTRACE (in Docker, --cap-add SYS_PTRACE)";

std::string_view HowToGainRights() {
  return geteuid() == 0 ? kAddCapability : "run tickwell with sudo";
}

// `error` is the kernel's answer, which is the same for every cause.
std::string ExplainRefusal(pid_t pid, const std::string& status, int error) {
  if (!CanReadAnyProcess()) {
    const std::vector<uint64_t> users = StatusNumbers(status, "Uid");
    const auto other = std::ranges::find_if(
        users, [](uint64_t uid) { return uid != geteuid(); });
    if (other != users.end()) {
      return fmt::format(
          "it belongs to user {}; run tickwell as that user, or {}", *other,
          geteuid() == 0 ? kAddCapability : "with sudo");
    }
    struct stat info = {};
    if (stat(fmt::format("/proc/{}/mem", pid).c_str(), &info) == 0 &&
        info.st_uid != geteuid()) {
      return fmt::format(
          "it is not dumpable, as after a change of user or "
          "prctl(PR_SET_DUMPABLE, 0); {}",
          HowToGainRights());
    }
  }
  if (const Status own = CheckOwnProcessesAreReadable(); !own)
    return own.error().message;
  if (!CanReadAnyProcess()) {
    return fmt::format("{}, and tickwell lacks CAP_SYS_PTRACE; {}",
                       std::generic_category().message(error),
                       HowToGainRights());
  }
  return fmt::format(
      "{}; see whether a security module or a user namespace stands between "
      "the two",
      std::generic_category().message(error));
}

bool Is32Bit(pid_t pid) {
  const Descriptor program(
      open(fmt::format("/proc/{}/exe", pid).c_str(), O_RDONLY | O_CLOEXEC));
  char elf_class = 0;
  return pread(program.get(), &elf_class, 1, EI_CLASS) == 1 &&
         elf_class == ELFCLASS32;
}

}  // namespace

bool CanReadAnyProcess() {
  __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
  return syscall(SYS_capget, &header, sets) == 0 &&
         (sets[0].effective & 1 << CAP_SYS_PTRACE) != 0;
}

int YamaScope() {
  return std::atoi(ReadProcFile("/proc/sys/kernel/yama/ptrace_scope").c_str());
}

Status CheckOwnProcessesAreReadable() {
  const int scope = YamaScope();
  if (scope >= 3) {
    return Fail(
        "kernel.yama.ptrace_scope is 3, which holds until a reboot; start the "
        "program under `tickwell record`");
  }
  if (scope == 0 || CanReadAnyProcess()) return {};
  return Fail("kernel.yama.ptrace_scope is {}; {}, or set it to 0", scope,
              HowToGainRights());
}

Result<pid_t> CheckReadable(pid_t id) {
  const std::string status = ReadProcessFile(id, "status");
  const std::vector<uint64_t> group = StatusNumbers(status, "Tgid");
  if (group.empty()) {
    return Fail(
        "there is no process {} that this user can see; find its id with `ps`, "
        "run where tickwell runs",
        id);
  }
  const auto pid = static_cast<pid_t>(group[0]);
  const auto refuse = [pid](std::string_view cause) {
    return Fail("cannot read process {}: {}", pid, cause);
  };
  if (pid == getpid()) return refuse("it is this tickwell");
  if (StatusNumbers(status, "VmSize").empty()) {
    return refuse("it is a kernel thread, or its main thread has ended");
  }
  const Descriptor memory(
      open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
  if (!memory) return refuse(ExplainRefusal(pid, status, errno));
  if (Is32Bit(pid))
    return refuse("it is a 32-bit program; use `perf record -p`");
  return pid;
}

}  // namespace tickwell
