// Readers of the two files in which a JIT compiler tells profilers about its
// code. Each gives what can be read, and the first fault. The results hold
// views of the bytes that they were read from.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/symbolize/damage.h"

namespace tickwell {

struct JitLine {
  uint64_t offset = 0;  // From the code's start; lasts until the next one.
  uint32_t line = 0;
  std::string_view file;
  uint32_t column = 0;  // Only V8 gives one.
};

// Neither format tells when code is freed. It lasts until other code covers it.
struct JitCode {
  uint64_t start = 0;
  uint64_t size = 0;
  int64_t time_ns = 0;  // On CLOCK_MONOTONIC.
  std::string_view name;
  // Its rows in JitLog::lines, sorted by offset.
  size_t first_line = 0;
  size_t line_count = 0;
};

struct JitLog {
  std::string path;
  std::vector<JitCode> code;  // Oldest first.
  std::vector<JitLine> lines;
  bool has_times = false;
  // Each piece is a copy of part of a module, and is named "ADDRESS path".
  bool lists_copies = false;
  Damage damage;
};

// perf-PID.map: lines of "START SIZE name", with no times.
JitLog ReadPerfMap(std::string_view text, const std::string& path);

// jit-PID.dump, version 1 or 2.
JitLog ReadJitDump(std::string_view bytes, const std::string& path);

}  // namespace tickwell
