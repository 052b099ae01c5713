// The kinds of line that `perf script` prints.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tickwell {

// "command pid/tid [cpu] time: period event: rest". `perf script -F` can leave
// out each part; the thread id and either the time or the event must be there.
struct PerfHeader {
  std::string_view command;
  uint64_t pid = 0;
  uint64_t tid = 0;
  std::optional<int64_t> time_ns;
  std::optional<uint64_t> period;
  std::string_view event;
  std::string_view rest;
};

std::optional<PerfHeader> ParsePerfHeader(std::string_view line);

// "address symbol+0xoffset (module)", of which only the address must be there.
struct PerfFrame {
  uint64_t address;
  std::string_view symbol;
  std::string_view module;
};

std::optional<PerfFrame> ParsePerfFrame(std::string_view text);

// Also true of an empty line.
bool IsPerfComment(std::string_view line);

}  // namespace tickwell
