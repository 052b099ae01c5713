// ReportText writes the lines of a crash report to a descriptor. It is
// signal-safe, and shows control characters as '?'.
//
// A frame is one of these lines; named_report.cc reads the first kind.
//   #0 0x00007f12ab345678 /lib/libc.so.6+0x45678 (build id 82ce4e6e)
//   #1 0x00007f12ac000010
//   #2 name (file:line)

#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "profiler/base/signal_safe.h"
#include "profiler/crash/system.h"
#include "profiler/unwind/modules.h"

namespace tickwell::crash {

// Of each thread, from the leaf.
inline constexpr size_t kMaxReportedFrames = 256;

class ReportText {
 public:
  // Gives up on a descriptor that takes nothing until `deadline`.
  ReportText(int fd, Deadline deadline) : fd_(fd), deadline_(deadline) {}
  ReportText(const ReportText&) = delete;
  ReportText& operator=(const ReportText&) = delete;

  // Adds to the current line.
  template <typename... Args>
  SIGNAL_SAFE void Print(fmt::format_string<Args...> format, Args&&... args) {
    VPrint(format, fmt::make_format_args(args...));
  }
  SIGNAL_SAFE void EndLine();
  template <typename... Args>
  SIGNAL_SAFE void Line(fmt::format_string<Args...> format, Args&&... args) {
    VPrint(format, fmt::make_format_args(args...));
    EndLine();
  }

  SIGNAL_SAFE void BeginStack() { frame_number_ = 0; }
  SIGNAL_SAFE void NativeFrame(unwind::CodeAddress code);
  // `file` may be empty and `line` zero. An inlined call shares its number with
  // the frame after it.
  SIGNAL_SAFE void NamedFrame(std::string_view name, std::string_view file,
                              uint32_t line, bool is_inlined);

 private:
  SIGNAL_SAFE void VPrint(fmt::string_view format, fmt::format_args args);

  int fd_;
  Deadline deadline_;
  int frame_number_ = 0;
  size_t size_ = 0;
  // What a pipe that polls as writable takes without blocking. Longer lines
  // are cut.
  char line_[4096];
};

}  // namespace tickwell::crash
