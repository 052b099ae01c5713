#include "profiler/cli/subject.h"

#include <climits>

namespace tickwell::cli {

Option PidOption(RecordOptions* options) {
  return {"-p,--pid", "PID", "Sample this running process, from outside",
          StoreNumber<pid_t>(&options->pid, 1, INT_MAX)};
}

Option EngineOption(RecordOptions* options) {
  return {"--engine", "auto|perf|timer|outside", "How to take samples (auto)",
          StoreChoice(&options->engine, {"auto", "perf", "timer", "outside"})};
}

Setter StoreModes(Modes* modes, std::vector<std::string> choices,
                  bool may_be_several) {
  return [=, choices = std::move(choices)](const std::string& text) -> Status {
    *modes = {.tasks = modes->tasks};
    for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
      end = may_be_several ? text.find(',', start) : std::string::npos;
      std::string name;
      TW_RETURN_IF_ERROR(
          StoreChoice(&name, choices)(text.substr(start, end - start)));
      for (const NamedMode& mode : kNamedModes)
        modes->*mode.is_on |= name == mode.name;
    }
    return {};
  };
}

Status CheckSubject(const RecordOptions& options, std::string_view subcommand) {
  if (options.pid != 0 && !options.command.empty())
    return Fail("give -p PID or a command, not both");
  if (options.pid == 0 && options.command.empty()) {
    return Fail(
        "no command to run; use: tickwell {0} -- COMMAND..., or tickwell {0} "
        "-p PID",
        subcommand);
  }
  for (const auto& [is_given, flag] :
       {std::pair(options.modes.alloc, "--mode alloc"),
        std::pair(options.modes.lock, "--mode lock"),
        std::pair(options.modes.tasks, "--tasks"),
        std::pair(options.engine == "timer", "--engine timer"),
        std::pair(options.signal != 0, "--signal"),
        std::pair(options.crash_report, "--crash-report"),
        std::pair(!options.adapters.empty(), "--adapter")}) {
    if (is_given && options.is_from_outside()) {
      return Fail(
          "{} needs the sampler inside the program, and {} puts nothing there",
          flag, options.pid != 0 ? "-p" : "--engine outside");
    }
  }
  return {};
}

}  // namespace tickwell::cli
