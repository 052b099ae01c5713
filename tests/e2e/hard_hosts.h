// For tests that run the scenes of programs/hard_host.c.

#pragma once

#include <unistd.h>

#include "tests/e2e/recording.h"
#include "tests/support/run_in.h"
#include "tests/support/text.h"

namespace tickwell::testing {

class HardHostTest : public RecordingTest {
 protected:
  // The same program, built another way.
  std::string Build(const char* compiler, const Words& flags) {
    Words command = {compiler, "-O1",
                     AbsolutePath("tests/e2e/programs/hard_host.c"), "-o",
                     "built"};
    command.insert(command.end(), flags.begin(), flags.end());
    RunIn(scratch_, command);
    return scratch_.Path("built");
  }

  // The script has $TICKWELL, $HOST and $OUT, and starts in the scratch folder.
  Outcome Shell(const std::string& script) {
    return RunProgram(
        {"bash", "-c", script},
        {.directory = scratch_.folder(),
         .environment = {"TICKWELL=" + AbsolutePath("profiler/cli/tickwell"),
                         "HOST=" + host_, "OUT=" + output_}});
  }

  static double Ms(const Findings& found, const std::string& function) {
    return found.Total(function) * found.weight() / 1e6;
  }

  const std::string host_ = AbsolutePath("tests/e2e/hard_host");
};

#define TW_SKIP_UNLESS_ROOT() \
  if (geteuid() != 0) GTEST_SKIP() << "it needs root"

}  // namespace tickwell::testing
