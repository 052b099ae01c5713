#include "profiler/process/proc_files.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "profiler/base/files.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {

std::string ReadProcessFile(pid_t pid, std::string_view name) {
  return ReadFile(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

std::vector<uint64_t> StatusNumbers(std::string_view status,
                                    std::string_view key) {
  const size_t start = status.find(fmt::format("\n{}:", key));
  if (start == std::string_view::npos) return {};
  status.remove_prefix(start + key.size() + 2);
  std::istringstream line{std::string(status.substr(0, status.find('\n')))};
  std::vector<uint64_t> numbers;
  for (uint64_t number = 0; line >> number;) numbers.push_back(number);
  return numbers;
}

namespace {

std::optional<ProcessStat> ReadStat(const std::string& path) {
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string text = ReadProcFile(path);
  const size_t name_start = text.find('(') + 1;
  const size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  ProcessStat stat = {.name = text.substr(name_start, name_end - name_start)};
  long reaped_user = 0;
  long reaped_system = 0;
  long threads = 0;
  if (sscanf(&text[name_end + 1],
             " %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %ld %ld %ld %ld %*s "
             "%*s %ld %*s %ld",
             &stat.state, &stat.parent, &stat.user_ns, &stat.system_ns,
             &reaped_user, &reaped_system, &threads, &stat.start_ns) != 8) {
    return std::nullopt;
  }
  // A main thread that ends first is a zombie too.
  stat.is_zombie = stat.state == 'Z' && threads <= 1;
  stat.reaped_cpu_ns = reaped_user + reaped_system;
  for (int64_t* ticks :
       {&stat.user_ns, &stat.system_ns, &stat.start_ns, &stat.reaped_cpu_ns}) {
    *ticks *= kSecondNs / sysconf(_SC_CLK_TCK);
  }
  return stat;
}

}  // namespace

std::optional<ProcessStat> ReadProcessStat(pid_t pid) {
  return ReadStat(fmt::format("/proc/{}/stat", pid));
}

std::optional<ProcessStat> ReadThreadStat(pid_t pid, pid_t tid) {
  return ReadStat(fmt::format("/proc/{}/task/{}/stat", pid, tid));
}

std::string CommandLineOf(pid_t pid) {
  std::string words = ReadProcessFile(pid, "cmdline");
  words.erase(words.find_last_not_of('\0') + 1);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

std::vector<pid_t> ListThreadsOf(pid_t pid) {
  return ListNumbersIn(fmt::format("/proc/{}/task", pid).c_str());
}

pid_t OwnIdOf(pid_t pid, pid_t tid) {
  const std::vector<uint64_t> ids = StatusNumbers(
      ReadProcessFile(pid, fmt::format("task/{}/status", tid)), "NSpid");
  return ids.empty() ? tid : static_cast<pid_t>(ids.back());
}

}  // namespace tickwell
