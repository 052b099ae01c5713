#include <climits>
#include <memory>

#include "profiler/analysis/filters.h"
#include "profiler/base/files.h"
#include "profiler/cli/inputs.h"
#include "profiler/launch/snapshot.h"
#include "profiler/live/dump_output.h"

namespace tickwell::cli {
namespace {

struct DumpArguments {
  pid_t pid = 0;
  bool json = false;
  bool keeps_interpreter_frames = false;
};

Result<int> RunDump(const DumpArguments& arguments) {
  const Result<Snapshot> snapshot =
      TakeSnapshot(arguments.pid, [&](Profile& profile) {
        if (!arguments.keeps_interpreter_frames) FoldInterpreterFrames(profile);
      });
  TW_RETURN_IF_ERROR(snapshot);
  if (!arguments.json) PrintWarnings(snapshot->profile);
  TW_RETURN_IF_ERROR(WriteFile(
      "-", arguments.json ? DumpJson(*snapshot) : DumpText(*snapshot)));
  return 0;
}

Command DumpCommand() {
  const auto arguments = std::make_shared<DumpArguments>();
  return {
      "dump",
      "Print the stack of every thread of a running process",
      {{.names = "PID",
        .help = "The process",
        .apply = StoreNumber<pid_t>(&arguments->pid, 1, INT_MAX),
        .required = true},
       {"--json", "", "Print JSON", Store(&arguments->json)},
       {"--interpreter-frames", "", "Keep the interpreter's own native frames",
        Store(&arguments->keeps_interpreter_frames)}},
      [arguments] { return WithPrintableError(RunDump(*arguments)); }};
}

const Registration kDumpRegistration(DumpCommand);

}  // namespace
}  // namespace tickwell::cli
