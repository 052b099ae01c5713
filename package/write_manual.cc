// write_manual man|bash|zsh prints the man page or a shell's completion, from
// the definitions that `tickwell` itself parses its arguments by.

#include <fmt/format.h>

#include <algorithm>

#include "profiler/cli/command.h"
#include "tickwell/tickwell.h"

namespace tickwell::cli {
namespace {

using Commands = std::vector<Command>;

bool IsPositional(const Option& option) { return option.names[0] != '-'; }

bool HasChoices(const Option& option) {
  return option.value_name.find('|') != std::string::npos;
}

bool TakesFile(const Option& option) {
  return option.value_name == "FILE" || option.value_name == "OUT" ||
         option.value_name.starts_with("LIB.so");
}

std::string Replace(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char letter : text) {
    result += letter == from ? to : std::string_view(&letter, 1);
  }
  return result;
}

std::string Roff(std::string_view text) {
  const std::string escaped = Replace(Replace(text, '\\', "\\e"), '-', "\\-");
  return "\\&" + Replace(Replace(escaped, '\'', "\\(aq"), '~', "\\(ti");
}

std::string Synopsis(const Command& command) {
  std::string words = "tickwell " + command.name;
  if (!std::ranges::all_of(command.options, IsPositional))
    words += " [OPTION...]";
  if (command.wraps_a_program) words += " --";
  for (const Option& option : command.options) {
    const bool is_needed =
        option.required || (command.wraps_a_program && option.many);
    std::string word = option.names.substr(0, option.names.find(','));
    if (!option.value_name.empty()) word += " " + option.value_name;
    if (option.many) word += "...";
    if (is_needed) {
      words += " " + word;
    } else if (IsPositional(option)) {
      words += " [" + word + "]";
    }
  }
  return words;
}

void PrintManPage(const Commands& commands) {
  fmt::print(R"roff(.TH TICKWELL 1 "" "tickwell {}"
.nh
.ad l
.SH NAME
tickwell \- a sampling profiler for language runtimes
.SH SYNOPSIS
.nf
)roff",
             TW_VERSION);
  for (const Command& command : commands) {
    fmt::print("{}\n", Roff(Synopsis(command)));
  }
  fmt::print("{}\n.fi\n.SH COMMANDS\n", Roff("tickwell --version"));
  for (const Command& command : commands) {
    fmt::print(".SS {}\n{}.\n", Roff(command.name), Roff(command.summary));
    for (const Option& option : command.options) {
      fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n",
                 Roff(Replace(option.names, ',', ", ")),
                 Roff(option.value_name), Roff(option.help));
    }
  }
  fmt::print(R"roff(.SH EXIT STATUS
0 on success, 1 on failure, and 2 if an argument is wrong.
.B record
exits as its command did.
.SH SEE ALSO
The manual in the
.I docs
folder of Tickwell's source.
)roff");
}

void PrintBashCases(const Command& command) {
  std::string flags = "--help";
  fmt::print("    {})\n      case $3 in\n", command.name);
  for (const Option& option : command.options) {
    if (IsPositional(option)) continue;
    flags += " " + Replace(option.names, ',', " ");
    if (option.value_name.empty()) continue;
    std::string action = "compopt +o default 2>/dev/null";
    if (TakesFile(option)) action = ":";
    if (HasChoices(option)) {
      action = fmt::format("words='{}'", Replace(option.value_name, '|', " "));
    }
    fmt::print("        {}) {} ;;\n", Replace(option.names, ',', "|"), action);
  }
  if (command.wraps_a_program) {
    fmt::print(
        "        --) mapfile -t COMPREPLY < <(compgen -c -- \"$2\") && return "
        ";;\n");
  }
  fmt::print("        *) [[ $2 == -* ]] && words='{}' ;;\n      esac ;;\n",
             flags);
}

void PrintBash(const Commands& commands) {
  std::string names = "--help --version";
  for (const Command& command : commands) names += " " + command.name;
  fmt::print(R"sh(# shellcheck shell=bash
_tickwell() {{
  local words=
  ((COMP_CWORD == 1)) && words='{}'
  ((COMP_CWORD > 1)) && case ${{COMP_WORDS[1]}} in
)sh",
             names);
  for (const Command& command : commands) PrintBashCases(command);
  fmt::print("{}", R"sh(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _tickwell tickwell
)sh");
}

// For one field of a specification, inside single quotes.
std::string ZshField(std::string_view text) {
  const std::string escaped = Replace(Replace(text, ':', "\\:"), ']', "\\]");
  return Replace(escaped, '\'', "'\\''");
}

std::string ZshSpecification(const Command& command, const Option& option) {
  if (IsPositional(option)) {
    if (command.wraps_a_program) return "'*::command:_normal'";
    return fmt::format("'{}:{}:_files'", option.many ? "*" : "", option.names);
  }
  std::string value;
  if (!option.value_name.empty()) {
    std::string action = TakesFile(option) ? "_files" : " ";
    if (HasChoices(option)) {
      action = "(" + Replace(option.value_name, '|', " ") + ")";
    }
    value = fmt::format(":{}:{}", ZshField(option.value_name), action);
  }
  const bool has_two_names = option.names.find(',') != std::string::npos;
  return fmt::format("'*'{}'[{}]{}'",
                     has_two_names ? "{" + option.names + "}" : option.names,
                     ZshField(option.help), value);
}

void PrintZsh(const Commands& commands) {
  fmt::print("#compdef tickwell\n\nlocal -a subcommands=(\n");
  for (const Command& command : commands) {
    fmt::print("  '{}:{}'\n", command.name, ZshField(command.summary));
  }
  fmt::print(R"sh()
if ((CURRENT == 2)); then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
)sh");
  for (const Command& command : commands) {
    fmt::print("  {})\n    _arguments -S '--help[List the options]'",
               command.name);
    for (const Option& option : command.options) {
      fmt::print(" \\\n      {}", ZshSpecification(command, option));
    }
    fmt::print("\n    ;;\n");
  }
  fmt::print("esac\n");
}

}  // namespace
}  // namespace tickwell::cli

int main(int argc, char** argv) {
  using namespace tickwell::cli;
  const std::string_view kind = argc == 2 ? argv[1] : "";
  if (kind == "man") {
    PrintManPage(RegisteredCommands());
  } else if (kind == "bash") {
    PrintBash(RegisteredCommands());
  } else if (kind == "zsh") {
    PrintZsh(RegisteredCommands());
  } else {
    fmt::print(stderr, "usage: write_manual man|bash|zsh\n");
    return 2;
  }
}
