// The kinds of line that `perf script` prints.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tickwell {

// "command pid/tid [cpu] mode date time: period event: rest". `perf script -F`
// can leave out each part.
struct PerfHeader {
  std::string_view command;
  uint64_t pid = 0;
  uint64_t tid = 0;
  std::optional<int64_t> time_ns;
  std::optional<uint64_t> period;
  std::string_view event;
  std::string_view rest;

  // Any words would make a header without these, so the lines around it decide.
  bool has_time_or_event() const { return time_ns || !event.empty(); }
};

PerfHeader ParsePerfHeader(std::string_view line);

// "address symbol+0xoffset (module)", of which only the address must be there.
struct PerfFrame {
  uint64_t address;
  std::string_view symbol;
  std::string_view module;
};

std::optional<PerfFrame> ParsePerfFrame(std::string_view text);

// Without call chains, the only frame ends the header's line. `rest` is the
// header's.
std::optional<PerfFrame> ParseOnlyPerfFrame(std::string_view rest);

// Whether the line is indented as perf indents the frames of a call chain.
bool IsInPerfChain(std::string_view line);

// Source code, registers or an instruction, printed after a sample.
bool IsPerfAddendum(std::string_view line);

// Also true of an empty line.
bool IsPerfComment(std::string_view line);

}  // namespace tickwell
