// Compiles small real programs for the symbolizer's tests.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/run_in.h"

namespace tickwell::testing {

// Line 6 of "probe.c", in `inner`, is inlined at line 10 into `middle`, and
// that at line 14 into the static function `outer`, which starts at line 13.
// `exported` comes just before `outer`.
extern const char kProbeSource[];

struct Probe {
  std::string path;
  uint64_t address = 0;  // Of the call at line 6.
};

// `command` is a compiler and its flags.
Probe BuildProbe(const Scratch& scratch, std::vector<std::string> command);

uint64_t AddressOfSymbol(const std::string& path, const std::string& symbol);

}  // namespace tickwell::testing
