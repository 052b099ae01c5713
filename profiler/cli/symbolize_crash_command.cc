#include <unistd.h>

#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/command.h"
#include "profiler/crash/named_report.h"

namespace tickwell::cli {
namespace {

struct SymbolizeCrashArguments {
  std::string path = "-";
  SymbolizerOptions symbolizer;
};

Result<int> RunSymbolizeCrash(const SymbolizeCrashArguments& arguments) {
  const Result<std::string> report = ReadFile(arguments.path);
  TW_RETURN_IF_ERROR(report);
  // Line by line, since a crashing host stops this at its time limit.
  Status written;
  const size_t frames = crash::NameFrames(
      *report, arguments.symbolizer, [&](std::string_view line) {
        if (written && !WriteAll(STDOUT_FILENO, std::string(line) + '\n')) {
          written = FailWithErrno("write", "standard output");
        }
      });
  TW_RETURN_IF_ERROR(written);
  if (frames > 0) return 0;
  return Fail(
      "{}: found no frame like \"#0 0xADDRESS MODULE+0xOFFSET\"; expected a "
      "crash report as UTF-8 text",
      arguments.path == "-" ? "standard input" : arguments.path);
}

Command SymbolizeCrashCommand() {
  const auto arguments = std::make_shared<SymbolizeCrashArguments>();
  return {.name = "symbolize-crash",
          .summary = "Put names to the addresses in a crash report",
          .options = {{.names = "FILE",
                       .help = "A report, or a log that holds one; by default, "
                               "standard input",
                       .apply = Store(&arguments->path)}},
          .run = [arguments] { return RunSymbolizeCrash(*arguments); }};
}

const Registration kSymbolizeCrashRegistration(SymbolizeCrashCommand);

}  // namespace
}  // namespace tickwell::cli
