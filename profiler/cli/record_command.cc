#include <strings.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "profiler/cli/command.h"
#include "profiler/launch/record.h"
#include "profiler/report/text.h"

namespace tickwell::cli {
namespace {

Setter StoreSignal(int* target) {
  return [target](const std::string& text) -> Status {
    const char* name = text.c_str();
    if (strncasecmp(name, "SIG", 3) == 0) name += 3;
    for (const int signal : {SIGURG, SIGPROF, SIGVTALRM, SIGUSR1, SIGUSR2}) {
      if (strcasecmp(name, sigabbrev_np(signal)) == 0) {
        *target = signal;
        return {};
      }
    }
    return Fail("expected URG, PROF, VTALRM, USR1 or USR2, found \"{}\"", text);
  };
}

Status RefuseToAttach(const std::string&) {
  return Fail(
      "cannot attach to a running process, because the sampler is loaded at "
      "start-up; restart it under `tickwell record`, or use `perf record -p` "
      "and open its `perf script` output with tickwell");
}

void PrintRecordSummary(const Profile& profile, const std::string& output,
                        const std::vector<std::string>& already_said) {
  uint64_t samples = 0;
  double weight_ns = 0;
  for (const Thread& thread : profile.threads) {
    for (const uint32_t ticks : thread.samples.ticks) samples += ticks;
    for (const double weight : thread.samples.weights[0]) weight_ns += weight;
  }
  const Recording& recording = profile.recording;
  for (const std::string& warning : recording.warnings) {
    if (std::count(already_said.begin(), already_said.end(), warning) == 0) {
      Warn(Printable(warning));
    }
  }
  fmt::print(stderr,
             "tickwell: wrote {}: {} samples, {} of {} time, {} engine at "
             "{:.0f} Hz\n",
             output, samples, FormatNanoseconds(weight_ns), recording.mode,
             recording.engine, 1e9 / recording.period_ns);
}

Result<int> RunRecord(RecordOptions& options) {
  std::vector<std::string> said;
  options.warn = [&said](std::string_view warning) {
    Warn(said.emplace_back(warning));
  };
  const auto recorded = Record(options);
  if (!recorded) {
    fmt::print(stderr, "tickwell: {}\n", recorded.error().message);
    return recorded.error().exit_code;
  }
  if (!recorded->profile) {
    fmt::print(stderr, "tickwell: {}\n", recorded->profile.error().message);
    return std::max(recorded->exit_code, 1);
  }
  PrintRecordSummary(*recorded->profile, options.output, said);
  return recorded->exit_code;
}

Command MakeRecordCommand() {
  const auto options = std::make_shared<RecordOptions>();
  return {
      .name = "record",
      .summary = "Run a command and profile it, with its threads and children",
      .options =
          {{"-o,--output", "FILE", "Where to write the profile (profile.tw)",
            Store(&options->output)},
           {"-F,--frequency", "HZ", "Samples per second in each thread (1000)",
            StoreNumber<uint32_t>(&options->frequency_hz, 1, 1'000'000)},
           {"--mode", "cpu|wall", "Wall adds time spent blocked (cpu)",
            StoreChoice(&options->mode, {"cpu", "wall"})},
           {"--engine", "auto|perf|timer", "The clock to sample on (auto)",
            StoreChoice(&options->engine, {"auto", "perf", "timer"})},
           {"--duration", "SECONDS",
            "Stop sampling after this long; the command runs on",
            StoreNumber(&options->duration_seconds, 0.001, 4e6)},
           {"--max-depth", "FRAMES", "Frames to keep, from the leaf (1024)",
            StoreNumber<uint32_t>(&options->max_depth, 1, 1 << 18)},
           {"--signal", "NAME", "The signal that carries ticks (URG)",
            StoreSignal(&options->signal)},
           {"--crash-report", "", "On a crash, print every thread's stack",
            Store(&options->crash_report)},
           {"-p,--pid", "PID", "Not possible: says what to use instead",
            RefuseToAttach},
           {.names = "COMMAND",
            .help = "The command and its arguments, after --",
            .apply = Store(&options->command),
            .many = true}},
      .run = [options]() -> Result<int> {
        if (options->command.empty()) {
          return Fail("no command to run; use: tickwell record -- COMMAND...");
        }
        return RunRecord(*options);
      },
      .wraps_a_program = true};
}

const Registration kRecordRegistration(MakeRecordCommand);

}  // namespace
}  // namespace tickwell::cli
