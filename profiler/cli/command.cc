#include "profiler/cli/command.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cstdio>

namespace tickwell::cli {
namespace {

std::vector<Command (*)()>& CommandMakers() {
  static std::vector<Command (*)()> makers;
  return makers;
}

}  // namespace

Registration::Registration(Command (*make)()) {
  CommandMakers().push_back(make);
}

std::vector<Command> RegisteredCommands() {
  std::vector<Command> commands;
  for (const auto make : CommandMakers()) commands.push_back(make());
  std::sort(commands.begin(), commands.end(),
            [](const Command& a, const Command& b) { return a.name < b.name; });
  return commands;
}

void Say(std::string_view message) {
  // fmt::print would throw if the stream is closed or full.
  std::fputs(fmt::format("tickwell: {}\n", message).c_str(), stderr);
}

void Warn(std::string_view message) {
  Say(fmt::format("warning: {}", message));
}

Setter Store(std::string* target) {
  return [target](const std::string& text) {
    *target = text;
    return Status();
  };
}

Setter Store(std::vector<std::string>* target) {
  return [target](const std::string& text) {
    target->push_back(text);
    return Status();
  };
}

Setter Store(bool* target) {
  return [target](const std::string&) {
    *target = true;
    return Status();
  };
}

Setter StoreChoice(std::string* target, std::vector<std::string> choices) {
  return [target,
          choices = std::move(choices)](const std::string& text) -> Status {
    for (const std::string& choice : choices) {
      if (strcasecmp(choice.c_str(), text.c_str()) == 0) {
        *target = choice;
        return {};
      }
    }
    return Fail("expected one of {}, found \"{}\"", fmt::join(choices, ", "),
                text);
  };
}

}  // namespace tickwell::cli
