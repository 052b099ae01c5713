// Parses the command line and runs the subcommand that it names.

#include <CLI/CLI.hpp>
#include <algorithm>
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

// How many words come before "--" or the first positional argument.
int CountOwnWords(const Command& command, int argc, char** argv) {
  int count = 2;
  while (count < argc && argv[count][0] == '-' &&
         std::string_view(argv[count]) != "--") {
    const std::string word = fmt::format(",{},", argv[count++]);
    for (const Option& option : command.options) {
      const bool is_named =
          fmt::format(",{},", option.names).find(word) != std::string::npos;
      if (is_named && !option.value_name.empty()) ++count;
    }
  }
  return std::min(count, argc);
}

int Complain(std::string_view message, int exit_code) {
  Say(message);
  return exit_code;
}

// The profiles that a command was given, as "a.tw" or "a.tw and 2 more".
std::string NameInputs(const CLI::App& parser) {
  const CLI::Option* files = parser.get_option_no_throw("FILE");
  if (files == nullptr || files->results().empty()) return "";
  const std::vector<std::string>& paths = files->results();
  if (paths.size() == 1) return paths[0];
  return fmt::format("{} and {} more", paths[0], paths.size() - 1);
}

Result<int> RunCommand(const Command& command, const CLI::App& parser) try {
  return command.run();
} catch (const std::bad_alloc&) {
  const std::string inputs = NameInputs(parser);
  return Fail("{}{}out of memory", inputs, inputs.empty() ? "" : ": ");
}

int Main(int argc, char** argv) {
  CLI::App app("A sampling profiler for language runtimes.", "tickwell");
  app.set_version_flag("--version", "tickwell " TW_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<Command> commands = RegisteredCommands();
  OptionsByParser options;
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) {
      options[Declare(option, *parser)] = &option;
    }
  }
  // A wrapped program's words must reach it untouched, and the parser would
  // split "[a,b]" and drop "++".
  const auto wrapper = std::find_if(
      commands.begin(), commands.end(), [&](const Command& command) {
        return command.wraps_a_program && argc > 1 && command.name == argv[1];
      });
  const int own_count =
      wrapper != commands.end() ? CountOwnWords(*wrapper, argc, argv) : argc;
  try {
    app.parse(own_count, argv);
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
    for (int i = own_count; i < argc; ++i) {
      if (i == own_count && std::string_view(argv[i]) == "--") continue;
      command.options.back().apply(argv[i]);
    }
    const Result<int> outcome =
        RunCommand(command, *app.get_subcommand(command.name));
    return outcome ? *outcome : Complain(outcome.error().message, kExitFailure);
  }
  std::fputs(app.help().c_str(), stderr);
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
