// One fuzz target for each parser. fuzz_test.cc runs them briefly, and
// .ci/full-fuzz for long under libFuzzer and the sanitizers.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tickwell::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Inputs that `run` accepts.
  Seeds (*seeds)();
  // Returns whether the parser accepted `input`. Aborts at a fault.
  bool (*run)(std::string_view input);
};

std::vector<Target> AllTargets();

std::vector<Target> ProfileTargets();
std::vector<Target> BinaryTargets();
std::vector<Target> TextTargets();
std::vector<Target> HeapTargets();
std::vector<Target> StreamTargets();

// Aborts, printing `fault`, unless it is empty.
void RequireNo(std::string_view fault);

// The path of a small library with DWARF 5, built on first use.
const std::string& ProbeLibrary();

}  // namespace tickwell::fuzz
