#include "profiler/crash/report_steps.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "profiler/base/quiet_writes.h"
#include "profiler/crash/mixed_stack.h"
#include "profiler/crash/sections.h"
#include "profiler/record/recorder.h"

namespace tickwell::crash {
namespace {

// Static, since the steps run in children and the crashing stack may be small.
struct Crash {
  const Options& options;
  const siginfo_t& info;
  const ucontext_t& context;
  pid_t process;
  pid_t thread;
  Deadline deadline;
  int unnamed_fd = -1;  // What `tickwell` reads.
};
std::optional<Crash> crash;
std::optional<ReportText> output;
alignas(16) char child_stack[1 << 20];

using StackWriter = void(const Thread&, ReportText&);

// The crashing thread, or else all the others.
void WriteThreads(bool crashing, StackWriter* write_stack, ReportText& text) {
  for (const Thread& thread : KnownThreads()) {
    if ((thread.id == crash->thread) != crashing) continue;
    WriteThreadHeading(crash->process, thread, text);
    write_stack(thread, text);
  }
}

void WriteCrashAndStopThreads() {
  constexpr int64_t kMaxStoppingMs = 500;
  WriteSignalAndRegisters(crash->process, crash->info, crash->context, *output);
  WriteThreads(true, WriteNativeStack, *output);
  StopOtherThreads(
      Deadline::In(std::min(crash->deadline.left_ms() / 4, kMaxStoppingMs)));
}

void WriteOtherThreads() { WriteThreads(false, WriteNativeStack, *output); }

void WriteUnnamedStacks(StackWriter* write_stack) {
  ReportText text(crash->unnamed_fd, crash->deadline);
  WriteThreads(true, write_stack, text);
  WriteThreads(false, write_stack, text);
}

void CopyUnnamedStacks() {
  char bytes[4096];
  for (long size; (size = syscall(SYS_read, crash->unnamed_fd, bytes,
                                  sizeof(bytes))) > 0;) {
    if (syscall(SYS_write, crash->options.fd, bytes, size) != size) return;
  }
}

// Returns only if the program cannot be run.
void ExecuteNamer() {
  // Out of the way first, since either may be 0, 1 or 2 itself.
  const int input = fcntl(crash->unnamed_fd, F_DUPFD_CLOEXEC, 3);
  const int report = fcntl(crash->options.fd, F_DUPFD_CLOEXEC, 3);
  dup2(input, STDIN_FILENO);
  dup2(report, STDOUT_FILENO);
  dup2(report, STDERR_FILENO);
  crash->unnamed_fd = input;
  // No environment, so that it is not profiled in its turn.
  const char* program = crash->options.program.c_str();
  const char* const arguments[] = {program, "symbolize-crash", nullptr};
  const char* const environment[] = {nullptr};
  syscall(SYS_execve, program, arguments, environment);
}

void WriteNamedStacks() {
  crash->unnamed_fd = memfd_create("crash report", 0);
  if (crash->unnamed_fd < 0) _exit(1);
  output->EndLine();
  output->Line("=== The same stacks, with names ===");

  if (Recorder::GetIfUsed() == nullptr) {
    WriteUnnamedStacks(WriteNativeStack);
  } else if (RunInCopy([] { WriteUnnamedStacks(WriteMixedStack); },
                       crash->deadline.Share(3)) != ChildEnd::kDone) {
    output->Line("Script frames are left out: they could not be read.");
    if (ftruncate(crash->unnamed_fd, 0) != 0) _exit(1);
    lseek(crash->unnamed_fd, 0, SEEK_SET);
    WriteUnnamedStacks(WriteNativeStack);
  }

  lseek(crash->unnamed_fd, 0, SEEK_SET);
  ExecuteNamer();
  output->Line(
      "The tickwell program could not be run. To name native frames, save this "
      "report and run: tickwell symbolize-crash FILE");
  // Without a recorder they would say nothing new.
  if (Recorder::GetIfUsed() != nullptr) CopyUnnamedStacks();
}

ChildEnd RunStep(void (*step)(), Deadline deadline) {
  // A step that was killed may have left half a line.
  output.emplace(crash->options.fd, deadline);
  return RunInSharingChild(step, child_stack, crash->options.fd, deadline);
}

}  // namespace

void WriteReport(const Options& options, const siginfo_t& info,
                 const ucontext_t& context) {
  const QuietWrites quiet;
  const Deadline deadline = Deadline::In(options.time_limit_ms);
  crash.emplace(Crash{options, info, context, getpid(), gettid(), deadline});

  // Where no child can be started, these two are safe enough to run here.
  if (RunStep(WriteCrashAndStopThreads, deadline.Share(2)) ==
      ChildEnd::kNotStarted) {
    WriteCrashAndStopThreads();
  }
  LocateUnstoppedThreads();
  if (RunStep(WriteOtherThreads, deadline.Share(2)) == ChildEnd::kNotStarted) {
    WriteOtherThreads();
  }

  Recorder* recorder = Recorder::GetIfUsed();
  const bool flushed =
      recorder == nullptr ||
      recorder->CompleteFiles(deadline.left_ms() / 4 * kMillisecondNs);
  const ChildEnd naming = RunStep(WriteNamedStacks, deadline);

  constexpr int kLastLinesMs = 100;
  output.emplace(options.fd, Deadline::In(kLastLinesMs));
  output->EndLine();
  if (!flushed) output->Line("The profile may lack its last second.");
  if (naming == ChildEnd::kTimedOut) {
    output->Line("Naming was cut off at the time limit of {} ms.",
                 options.time_limit_ms);
  } else if (naming != ChildEnd::kDone) {
    output->Line("The process that names the frames failed.");
  }
  output->Line("=== End of the crash report ===");
}

}  // namespace tickwell::crash
