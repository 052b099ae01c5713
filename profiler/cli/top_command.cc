#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/recordings.h"
#include "profiler/cli/subject.h"
#include "profiler/live/top_screen.h"
#include "profiler/report/text.h"

namespace tickwell::cli {
namespace {

struct TopArguments {
  RecordOptions record = {.frequency_hz = 250, .rotate_seconds = 1};
  size_t rows = kDefaultTop;
};

// Signals that we send ourselves are not passed on, so a command gets its own.
void InterruptSubject(pid_t command) {
  kill(command != 0 ? command : getpid(), command != 0 ? SIGTERM : SIGINT);
}

// The command cannot share the terminal, so what it prints waits until the end.
class HeldOutput {
 public:
  HeldOutput() = default;
  HeldOutput(const HeldOutput&) = delete;
  ~HeldOutput() {
    char bytes[1 << 16];
    ssize_t size = 0;
    for (off_t at = 0; (size = pread(file_, bytes, sizeof(bytes), at)) > 0;
         at += size)
      WriteAll(STDOUT_FILENO, {bytes, static_cast<size_t>(size)});
    close(file_);
  }

  void TakeStreamsOfThisProcess() const {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(file_, STDOUT_FILENO);
    if (isatty(STDERR_FILENO)) dup2(file_, STDERR_FILENO);
  }

 private:
  const int file_ =
      open(getenv("TMPDIR") != nullptr ? getenv("TMPDIR") : "/tmp",
           O_TMPFILE | O_RDWR | O_APPEND | O_CLOEXEC, 0600);
};

tl::expected<Recorded, NotRunnable> ShowOnScreen(RecordOptions& options) {
  const HeldOutput output;
  std::optional<TopScreen> screen;
  options.prepare_command = [&] { output.TakeStreamsOfThisProcess(); };
  options.on_start = [&](pid_t subject) {
    screen.emplace(TopScreen::Actions{
        .quit = [command = options.pid == 0 ? subject
                                            : 0] { InterruptSubject(command); },
        .save =
            [&](const Profile& profile) {
              const Status saved =
                  SaveRecording(profile, options.output, options.warn);
              return Printable(saved ? "Saved " + options.output
                                     : saved.error().message);
            }});
  };
  options.on_window = [&](Profile interval) {
    screen->Add(std::move(interval));
  };
  return Record(options);
}

tl::expected<Recorded, NotRunnable> PrintTables(RecordOptions& options,
                                                size_t rows) {
  TopTable table;
  options.on_window = [&](Profile interval) {
    table.Add(std::move(interval));
    const TopTable::Text text = table.Render({.most_rows = rows});
    const std::string page =
        fmt::format("{}\n{}\n{}\n\n", fmt::join(text.heading, "\n"),
                    text.columns, fmt::join(text.rows, "\n"));
    // As after `| head`. A command is left to finish.
    if (!WriteAll(STDOUT_FILENO, page) && options.pid != 0) InterruptSubject(0);
  };
  return Record(options);
}

Result<int> RunTop(TopArguments& arguments) {
  RecordOptions& options = arguments.record;
  TW_RETURN_IF_ERROR(CheckSubject(options, "top"));
  options.warn = [](std::string_view) {};  // Each table has them.
  const auto recorded = TopScreen::IsPossible()
                            ? ShowOnScreen(options)
                            : PrintTables(options, arguments.rows);
  if (recorded) return recorded->exit_code;
  Say(recorded.error().message);
  return recorded.error().exit_code;
}

Command TopCommand() {
  const auto arguments = std::make_shared<TopArguments>();
  RecordOptions* options = &arguments->record;
  return {
      .name = "top",
      .summary = "Show the hottest functions of a command or a process, live",
      .options =
          {PidOption(options),
           {"--interval", "SECONDS", "The time that each table covers (1)",
            StoreNumber(&options->rotate_seconds, 0.1, 3600.0)},
           {"--duration", "SECONDS", "Stop sampling after this long",
            StoreNumber(&options->duration_seconds, 0.001, 4e6)},
           {"-F,--frequency", "HZ", "Samples per second in each thread (250)",
            StoreNumber<uint32_t>(&options->frequency_hz, 1, 1'000'000)},
           {"--mode", "cpu|wall", "Wall adds time spent blocked (cpu)",
            StoreModes(&options->modes, {"cpu", "wall"},
                       /*may_be_several=*/false)},
           EngineOption(options),
           {"--top", "N", "Functions in each table, without a terminal (20)",
            StoreNumber<size_t>(&arguments->rows, 1, 1'000'000)},
           {"-o,--output", "FILE", "Where the key w saves (profile.tw)",
            Store(&options->output)},
           {.names = "COMMAND",
            .help = "The command and its arguments, after --",
            .apply = Store(&options->command),
            .many = true}},
      .run = [arguments] { return RunTop(*arguments); },
      .wraps_a_program = true};
}

const Registration kTopRegistration(TopCommand);

}  // namespace
}  // namespace tickwell::cli
