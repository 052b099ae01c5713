#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/process.h"

namespace tickwell::testing {

// What a program prints in `scratch`. The test fails unless it succeeds.
inline std::string RunIn(const Scratch& scratch,
                         const std::vector<std::string>& command) {
  const Outcome outcome = RunProgram(command, {.directory = scratch.folder()});
  EXPECT_EQ(outcome.exit_code, 0) << command[0] << ": " << outcome.err;
  return outcome.out;
}

}  // namespace tickwell::testing
