#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace tickwell {

// For the file name of a runtime that generates code: how to have it write a
// perf map. Otherwise empty.
inline std::string AdviceOnCodeMap(std::string_view file) {
  struct Advice {
    std::string_view file_start;
    std::string_view runtime;
    std::string_view step;
  };
  constexpr std::string_view kForNode =
      "start it with --perf-basic-prof --interpreted-frames-native-stack";
  constexpr Advice kAdvice[] = {
      {"node", "Node", kForNode},
      {"libnode.", "Node", kForNode},
      {"libjvm.", "Java",
       "start it with -XX:+PreserveFramePointer, and run `jcmd PID "
       "Compiler.perfmap`"},
      {"libcoreclr.", ".NET", "start it with DOTNET_PerfMapEnabled=1"},
      {"libruby", "Ruby", "start it with --yjit-perf"},
      {"ruby", "Ruby", "start it with --yjit-perf"},
      {"php", "PHP", "start it with -d opcache.jit_debug=0x10"},
      {"beam.", "Erlang", "start it with +JPperf true"}};
  for (const Advice& advice : kAdvice) {
    if (file.starts_with(advice.file_start)) {
      return fmt::format(
          "{}'s generated code is shown by address, because it has written no "
          "perf map; {}",
          advice.runtime, advice.step);
    }
  }
  return "";
}

}  // namespace tickwell
