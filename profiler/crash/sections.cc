#include "profiler/crash/sections.h"

#include <cstring>

namespace tickwell::crash {
namespace {

// Null if there is nothing to add to the signal's name.
const char* CauseOf(const siginfo_t& info, uintptr_t sp) {
  // A frame or a probe reaches this far from the stack pointer.
  constexpr uintptr_t kStackReach = 64 << 10;
  const auto address = reinterpret_cast<uintptr_t>(info.si_addr);
  const auto is = [&](int signal, int code) {
    return info.si_signo == signal && info.si_code == code;
  };
  if (is(SIGSEGV, SEGV_MAPERR) || is(SIGSEGV, SEGV_ACCERR)) {
    unwind::SafeReader reader;
    uint8_t byte;
    if (address - (sp - kStackReach) < 2 * kStackReach &&
        !reader.Read(sp - 256, &byte)) {
      return "stack overflow";
    }
    return info.si_code == SEGV_MAPERR ? "nothing is mapped"
                                       : "access is not permitted";
  }
  if (is(SIGBUS, BUS_ADRALN)) return "misaligned access";
  if (is(SIGBUS, BUS_ADRERR)) return "access past the end of a mapped file";
  if (is(SIGFPE, FPE_INTDIV)) return "integer division by zero";
  return nullptr;
}

}  // namespace

void WriteSignalAndRegisters(pid_t process, const siginfo_t& info,
                             const ucontext_t& context, ReportText& text) {
  const unwind::Registers registers = unwind::RegistersOf(context);
  text.EndLine();
  text.Line("=== Tickwell crash report for process {} ===", process);
  text.Print("Signal {} (SIG{})", info.si_signo, sigabbrev_np(info.si_signo));
  if (info.si_code <= 0) {
    text.Print(", sent by process {}", info.si_pid);
  } else if (info.si_code != SI_KERNEL) {
    const char* cause = CauseOf(info, registers.sp);
    if (cause != nullptr) text.Print(": {}", cause);
    text.Print(" at {}", info.si_addr);
  }
  text.EndLine();

  constexpr int kPerLine = 3;
  text.Line("Registers:");
  for (int number = 0; number < unwind::kRegisterCount; ++number) {
    text.Print("  {:>3} {:#018x}", unwind::kRegisterNames[number],
               unwind::RegisterOf(context, number));
    if (number % kPerLine == kPerLine - 1) text.EndLine();
  }
  // Without a link register, the last of those was the pc.
  if (unwind::kHasLinkRegister) text.Print("   pc {:#018x}", registers.pc);
  text.EndLine();
}

void WriteThreadHeading(pid_t process, const Thread& thread, ReportText& text) {
  char room[32];
  std::string_view name = ReadTaskFile(process, thread.id, "comm", room);
  if (name.ends_with('\n')) name.remove_suffix(1);
  text.EndLine();
  text.Print("Thread {} \"{}\"", thread.id.load(), name);
  if (const int signal = thread.crash_signal) {
    text.Print(", crashed with SIG{}", sigabbrev_np(signal));
  }
  text.Line(":");
  text.BeginStack();
}

unwind::WalkResult WalkThread(const Thread& thread, unwind::SafeReader& reader,
                              unwind::WalkMemory& memory,
                              std::span<unwind::Frame> frames) {
  const ucontext_t* context = thread.context;
  if (context != nullptr) return unwind::Walk(*context, reader, memory, frames);
  return unwind::WalkBlocked(thread.blocked_pc, thread.blocked_sp, reader,
                             memory, frames);
}

void WriteNativeStack(const Thread& thread, ReportText& text) {
  if (!thread.has_position()) {
    return text.Line("  [it has ended, or is running with signals blocked]");
  }
  static unwind::PageCopies copies;
  static unwind::WalkMemory memory;
  static unwind::Frame frames[kMaxReportedFrames];
  unwind::SafeReader reader(&copies);
  const unwind::WalkResult result = WalkThread(thread, reader, memory, frames);
  for (const unwind::Frame& frame : std::span(frames, result.depth)) {
    text.NativeFrame(frame.code);
  }
  if (result.end == unwind::WalkEnd::kRoot) return;
  const bool is_cut = result.end == unwind::WalkEnd::kTruncated;
  text.Line("  {}", is_cut ? "[truncated]" : "[incomplete]");
}

}  // namespace tickwell::crash
