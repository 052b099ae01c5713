#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "profiler/cli/command.h"
#include "profiler/cli/progress.h"
#include "profiler/cli/recordings.h"
#include "profiler/cli/subject.h"
#include "profiler/launch/record.h"
#include "profiler/report/text.h"
#include "tickwell/stats/dump.h"

namespace tickwell::cli {
namespace {

Setter StoreSignal(int* target, std::vector<int> choices) {
  return [target,
          choices = std::move(choices)](const std::string& text) -> Status {
    const char* name = text.c_str();
    if (strncasecmp(name, "SIG", 3) == 0) name += 3;
    std::vector<std::string_view> names;
    for (const int signal : choices) {
      if (strcasecmp(name, names.emplace_back(sigabbrev_np(signal)).data()) ==
          0) {
        *target = signal;
        return {};
      }
    }
    return Fail("expected one of {}, found \"{}\"", fmt::join(names, ", "),
                text);
  };
}

// The sample types whose totals end a recording.
struct ToldType {
  std::string_view type;
  const char* after_total;
  const char* if_none = nullptr;
};

constexpr ToldType kToldTypes[] = {
    {"cpu", " of cpu time"},
    {"wall", " of wall time"},
    {"tasks", " in tasks (--sample-type tasks)",
     "no task was seen; --tasks follows CPython's asyncio, and runtimes that "
     "call tw_task_resume"},
    {"alloc_space", " allocated",
     "no allocation was sampled; for a command that allocates little, lower "
     "--alloc-interval"},
    {"lock", " of waiting for locks"}};

// What has been written so far, in one file or in many.
class RecordSummary {
 public:
  void WarnOnce(std::string_view warning) {
    // Warnings that give a figure differ from window to window.
    constexpr size_t kMaxWarnings = 50;
    if (said_.size() == kMaxWarnings ||
        std::count(said_.begin(), said_.end(), warning) != 0)
      return;
    Warn(Printable(said_.emplace_back(warning)));
  }

  struct File {
    std::string path;
    Recording recording;
    std::vector<WeightType> types;
    std::vector<double> totals;
    uint64_t samples = 0;
  };

  static File Describe(const Profile& profile, const std::string& path) {
    File file = {path, profile.recording, profile.weight_types,
                 std::vector<double>(profile.weight_types.size())};
    for (const Thread& thread : profile.threads) {
      for (const uint32_t ticks : thread.samples.ticks) file.samples += ticks;
      for (size_t column = 0; column < file.totals.size(); ++column) {
        for (const double weight : thread.samples.weights[column])
          file.totals[column] += weight;
      }
    }
    return file;
  }

  // All of one recording's files have the same types.
  void Add(File file) {
    for (const std::string& warning : file.recording.warnings)
      WarnOnce(warning);
    file.samples += all_.samples;
    for (size_t column = 0; column < all_.totals.size(); ++column)
      file.totals[column] += all_.totals[column];
    all_ = std::move(file);
    ++files_;
  }

  void Print() {
    if (files_ == 0) return Warn("no window was recorded");
    std::vector<std::string> parts;
    for (size_t column = 0; column < all_.types.size(); ++column) {
      const auto* told = std::ranges::find(kToldTypes, all_.types[column].type,
                                           &ToldType::type);
      if (told == std::end(kToldTypes)) continue;
      if (all_.totals[column] == 0 && told->if_none != nullptr)
        Warn(told->if_none);
      parts.push_back(
          FormatWeight(all_.totals[column], all_.types[column].unit) +
          told->after_total);
    }
    if (all_.recording.period_ns != 0)
      parts.push_back(fmt::format("{} engine at {:.0f} Hz",
                                  all_.recording.engine,
                                  1e9 / all_.recording.period_ns));
    Say(fmt::format(
        "wrote {}{}: {} samples, {}",
        files_ == 1 ? "" : fmt::format("{} windows, up to ", files_), all_.path,
        all_.samples, fmt::join(parts, ", ")));
  }

 private:
  std::vector<std::string> said_;
  size_t files_ = 0;
  File all_;  // The last one, with the sums of all.
};

Status CheckRecordOptions(const RecordOptions& options) {
  TW_RETURN_IF_ERROR(CheckSubject(options, "record"));
  if (options.keep != 0 && !options.has_windows()) {
    return Fail("--keep needs --rotate or --toggle-signal");
  }
  if (options.toggle_signal != 0 && options.toggle_signal == options.signal) {
    return Fail("--toggle-signal and --signal must differ");
  }
  if (options.modes.tasks && !options.modes.wall)
    return Fail("--tasks needs --mode wall");
  if (options.allocation_interval != 0 && !options.modes.alloc) {
    return Fail("--alloc-interval needs --mode alloc");
  }
  return {};
}

// A shell goes on with its script unless its command has died of the Ctrl-C.
void DieOfInterrupt() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  signal(SIGINT, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  raise(SIGINT);
}

Result<int> RunRecord(RecordOptions& options, bool wants_table_stats) {
  TW_RETURN_IF_ERROR(CheckRecordOptions(options));
  if (wants_table_stats) EnableTableStats();
  RecordSummary summary;
  std::optional<Progress> progress;
  options.on_command_end = [&] {
    progress.emplace("naming frames and writing " + options.output);
  };
  options.warn = [&](std::string_view warning) {
    progress.reset();
    summary.WarnOnce(warning);
  };
  options.save = [&](Profile profile, const std::string& path) {
    progress.reset();
    RecordSummary::File file = RecordSummary::Describe(profile, path);
    return SaveRecording(std::move(profile), path, options.warn).map([&] {
      summary.Add(std::move(file));
    });
  };
  if (options.pid != 0 && options.duration_seconds == 0) {
    options.on_start = [](pid_t pid) {
      Say(fmt::format("sampling process {} until it ends, or Ctrl-C", pid));
    };
  }
  const auto recorded = Record(options);
  progress.reset();
  if (!recorded) {
    Say(recorded.error().message);
    return recorded.error().exit_code;
  }
  recorded->saved ? summary.Print() : Say(recorded->saved.error().message);
  if (wants_table_stats) std::fputs(DumpTableStats().c_str(), stderr);
  if (recorded->was_interrupted) DieOfInterrupt();
  return recorded->saved ? recorded->exit_code
                         : std::max(recorded->exit_code, 1);
}

Command MakeRecordCommand() {
  const auto options = std::make_shared<RecordOptions>();
  const auto wants_table_stats = std::make_shared<bool>();
  return {
      .name = "record",
      .summary =
          "Profile a command or a running process, with its threads and "
          "children",
      .options =
          {{"-o,--output", "FILE", "Where to write the profile (profile.tw)",
            Store(&options->output)},
           {"-F,--frequency", "HZ", "Samples per second in each thread (1000)",
            StoreNumber<uint32_t>(&options->frequency_hz, 1, 1'000'000)},
           {"--mode", "MODE[,MODE...]",
            "What to measure: cpu, wall (adds waiting), alloc or lock (cpu)",
            StoreModes(&options->modes, {"cpu", "wall", "alloc", "lock"},
                       /*may_be_several=*/true)},
           {"--tasks", "",
            "With wall, also time tasks while they are suspended",
            Store(&options->modes.tasks)},
           EngineOption(options.get()),
           {"--duration", "SECONDS",
            "Stop sampling after this long; the command runs on",
            StoreNumber(&options->duration_seconds, 0.001, 4e6)},
           {"--follow", "", "Go on until the command's last process has ended",
            Store(&options->follow)},
           {"--max-depth", "FRAMES", "Frames to keep, from the leaf (1024)",
            StoreNumber<uint32_t>(&options->max_depth, 1, 1 << 18)},
           {"--signal", "NAME",
            "The signal that carries ticks (URG, if the program leaves it "
            "alone)",
            StoreSignal(&options->signal,
                        {SIGURG, SIGPROF, SIGVTALRM, SIGUSR1, SIGUSR2})},
           {"--rotate", "SECONDS",
            "Write a file for each window of this length",
            StoreNumber(&options->rotate_seconds, 0.1, 4e6)},
           {"--keep", "N", "Remove all but the newest N windows",
            StoreNumber<uint32_t>(&options->keep, 1, UINT32_MAX)},
           {"--toggle-signal", "NAME",
            "Start and stop recording on USR1 or USR2",
            StoreSignal(&options->toggle_signal, {SIGUSR1, SIGUSR2})},
           {"--alloc-interval", "BYTES",
            "Mean bytes between samples of allocations (524288)",
            StoreNumber<uint32_t>(&options->allocation_interval, 1, 1 << 30)},
           {"--memory-limit", "MB", "For the profile in each process (256)",
            StoreNumber<uint32_t>(&options->memory_limit_mb, 1, 1 << 20)},
           {"--adapter", "LIB.so",
            "Load an adapter for another runtime; repeatable",
            Store(&options->adapters)},
           {"--crash-report", "", "On a crash, print every thread's stack",
            Store(&options->crash_report)},
           {"--table-stats", "",
            "At the end, print the statistics of the profiler's own tables",
            Store(wants_table_stats.get())},
           PidOption(options.get()),
           {.names = "COMMAND",
            .help = "The command and its arguments, after --",
            .apply = Store(&options->command),
            .many = true}},
      .run = [=] { return RunRecord(*options, *wants_table_stats); },
      .wraps_a_program = true};
}

const Registration kRecordRegistration(MakeRecordCommand);

}  // namespace
}  // namespace tickwell::cli
