#include "profiler/crash/report_text.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tickwell::crash {

void ReportText::VPrint(fmt::string_view format, fmt::format_args args) {
  char* const start = line_ + size_;
  char* const end =
      fmt::vformat_to_n(start, sizeof(line_) - 1 - size_, format, args).out;
  std::replace_if(
      start, end, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  size_ = end - line_;
}

void ReportText::EndLine() {
  line_[size_++] = '\n';
  for (size_t done = 0; done < size_ && !deadline_.has_passed();) {
    pollfd writable = {.fd = fd_, .events = POLLOUT};
    timespec no_wait = {};
    if (syscall(SYS_ppoll, &writable, 1, &no_wait, nullptr, 0) == 0) {
      Nap();
      continue;
    }
    const long written = syscall(SYS_write, fd_, line_ + done, size_ - done);
    if (written < 0 && errno != EAGAIN && errno != EINTR) break;
    done += std::max(written, 0L);
  }
  size_ = 0;
}

void ReportText::NativeFrame(unwind::CodeAddress code) {
  const uintptr_t address = unwind::AddressOf(code);
  Print("  #{} {:#018x}", frame_number_++, address);
  if (const unwind::Module* module = unwind::ModuleOf(code)) {
    Print(" {}+{:#x}", module->path, address - module->bias);
    if (!module->build_id.empty()) {
      Print(" (build id ");
      for (const uint8_t byte : module->build_id) Print("{:02x}", byte);
      Print(")");
    }
  }
  EndLine();
}

void ReportText::NamedFrame(std::string_view name, std::string_view file,
                            uint32_t line, bool is_inlined) {
  Print("  #{} {}", is_inlined ? frame_number_ : frame_number_++, name);
  if (!file.empty()) {
    Print(" ({}", file);
    if (line != 0) Print(":{}", line);
    Print(")");
  }
  if (is_inlined) Print(" [inlined]");
  EndLine();
}

}  // namespace tickwell::crash
