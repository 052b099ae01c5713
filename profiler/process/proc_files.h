// What /proc says of another process. Each answer is empty if it has ended, or
// keeps that from us.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tickwell {

std::string ReadProcessFile(pid_t pid, std::string_view name);

// The numbers after a key such as "Uid" in the text of a status file.
std::vector<uint64_t> StatusNumbers(std::string_view status,
                                    std::string_view key);

struct ProcessStat {
  std::string name;
  char state = 0;  // As ps shows it.
  bool is_zombie = false;
  pid_t parent = 0;
  int64_t user_ns = 0;
  int64_t system_ns = 0;
  int64_t start_ns = 0;       // On CLOCK_BOOTTIME.
  int64_t reaped_cpu_ns = 0;  // Of the descendants that have been waited for.
};
std::optional<ProcessStat> ReadProcessStat(pid_t pid);

// The times are that thread's alone.
std::optional<ProcessStat> ReadThreadStat(pid_t pid, pid_t tid);

// Its words, with spaces between them.
std::string CommandLineOf(pid_t pid);

std::vector<pid_t> ListThreadsOf(pid_t pid);

// The id that a thread has in its own PID namespace.
pid_t OwnIdOf(pid_t pid, pid_t tid);

}  // namespace tickwell
