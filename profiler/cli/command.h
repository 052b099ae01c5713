// A subcommand of `tickwell`, as data. Only main.cc sees the argument parser,
// which is slow to compile.

#pragma once

#include <charconv>
#include <cmath>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"

namespace tickwell::cli {

struct Option {
  // "-o,--output", or "FILE" for a positional argument.
  std::string names;
  // "FILE". Empty for a flag that takes no value, and for positional arguments.
  std::string value_name;
  std::string help;
  // Called for each occurrence, in command-line order across all options. An
  // error is shown after the option's name.
  std::function<Status(const std::string& value)> apply;
  bool required = false;
  // A positional argument that takes any number of values.
  bool many = false;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  // Returns the exit code. An error is printed, and exits with 1.
  std::function<Result<int>()> run;
  // The last option gets every word from "--" or the first positional one on.
  bool wraps_a_program = false;
};

// Each *_command.cc file defines one of these, at namespace scope.
struct Registration {
  explicit Registration(Command (*make)());
};
std::vector<Command> RegisteredCommands();

// Writes "tickwell: MESSAGE" to standard error, if that can be written.
void Say(std::string_view message);
// Prints "tickwell: warning: ..." to standard error.
void Warn(std::string_view message);

using Setter = std::function<Status(const std::string&)>;
Setter Store(std::string* target);
Setter Store(std::vector<std::string>* target);
Setter Store(bool* target);

template <typename Number>
Setter StoreNumber(Number* target, Number min, Number max) {
  return [=](const std::string& text) -> Status {
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, *target);
    if (parsed.ec == std::errc() && parsed.ptr == end && *target >= min &&
        *target <= max) {
      return {};
    }
    return Fail("expected a {} from {} to {}, found \"{}\"",
                std::is_integral_v<Number> ? "whole number" : "number", min,
                max, text);
  };
}

// Accepts any letter case, and stores the choice as it is spelled here.
Setter StoreChoice(std::string* target, std::vector<std::string> choices);

}  // namespace tickwell::cli
