// Parses the command line and runs the subcommand that it names.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>
#include <new>

#include "profiler/cli/command.h"
#include "tickwell/tickwell.h"

namespace tickwell::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

using OptionsByParser = std::map<const CLI::Option*, const Option*>;

CLI::Option* Declare(const Option& option, CLI::App& parser) {
  const bool positional = option.names.front() != '-';
  if (!positional && option.value_name.empty()) {
    return parser.add_flag(option.names)
        ->description(option.help)
        ->disable_flag_override();
  }
  CLI::Option* declared = parser.add_option(option.names)
                              ->description(option.help)
                              ->type_name(option.value_name)
                              ->required(option.required)
                              ->take_all();
  if (option.many) declared->expected(-1)->allow_extra_args();
  return declared;
}

Status ApplyInOrder(const CLI::App& parser, const OptionsByParser& options) {
  std::map<const CLI::Option*, size_t> values_used;
  for (const CLI::Option* parsed : parser.parse_order()) {
    const std::string& value = parsed->results().at(values_used[parsed]++);
    if (const Status applied = options.at(parsed)->apply(value); !applied) {
      return Fail("{}: {}", parsed->get_name(), applied.error().message);
    }
  }
  return {};
}

int Complain(std::string_view message, int exit_code) {
  fmt::print(stderr, "tickwell: {}\n", message);
  return exit_code;
}

int Main(int argc, char** argv) {
  CLI::App app("A sampling profiler for language runtimes.", "tickwell");
  app.set_version_flag("--version", "tickwell " TW_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<Command> commands = RegisteredCommands();
  OptionsByParser options;
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->positionals_at_end(command.wraps_a_program);
    for (const Option& option : command.options) {
      options[Declare(option, *parser)] = &option;
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return Complain(fmt::format("{} (see --help)", error.what()), kExitUsage);
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    const Status applied =
        ApplyInOrder(*app.get_subcommand(command.name), options);
    if (!applied) return Complain(applied.error().message, kExitUsage);
    const Result<int> outcome = command.run();
    return outcome ? *outcome : Complain(outcome.error().message, kExitFailure);
  }
  fmt::print(stderr, "{}", app.help());
  return kExitUsage;
}

}  // namespace
}  // namespace tickwell::cli

int main(int argc, char** argv) {
  try {
    return tickwell::cli::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    return tickwell::cli::Complain("out of memory",
                                   tickwell::cli::kExitFailure);
  }
}
