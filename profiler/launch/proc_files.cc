#include "profiler/launch/proc_files.h"

#include <unistd.h>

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

std::optional<ProcessStat> ReadProcessStat(pid_t pid) {
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string text = ReadProcFile(fmt::format("/proc/{}/stat", pid));
  const size_t name_start = text.find('(') + 1;
  const size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  ProcessStat stat = {.name = text.substr(name_start, name_end - name_start)};
  char state = 0;
  long long user_ticks = 0;
  long long system_ticks = 0;
  long threads = 0;
  if (sscanf(&text[name_end + 1],
             " %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lld %lld %*s "
             "%*s %ld",
             &state, &stat.parent, &user_ticks, &system_ticks, &threads) != 5) {
    return std::nullopt;
  }
  // A main thread that ends first is a zombie too.
  stat.is_zombie = state == 'Z' && threads <= 1;
  stat.reaped_cpu_ns =
      (user_ticks + system_ticks) * (kSecondNs / sysconf(_SC_CLK_TCK));
  return stat;
}

}  // namespace tickwell
