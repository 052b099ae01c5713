#pragma once

#include <map>
#include <sstream>

#include "tests/e2e/recording.h"

namespace tickwell::testing {

class ModesTest : public RecordingTest {
 protected:
  // Returns the lines of a name and a number that the command printed.
  std::map<std::string, double> Measure(const Words& command,
                                        const Words& flags,
                                        const RunOptions& options = {}) {
    const Outcome run = Record(command, flags, options);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    std::map<std::string, double> figures;
    std::istringstream lines(run.out);
    for (std::string name; lines >> name;) lines >> figures[name];
    return figures;
  }

  Findings Of(std::string_view sample_type) const {
    return Findings::OfFile(output_, sample_type);
  }

  std::string Report(Words flags = {}) const {
    flags.insert(flags.begin(), {"report", output_});
    const Outcome report = RunTickwell(flags);
    EXPECT_EQ(report.exit_code, 0) << report.err;
    return report.out;
  }
};

}  // namespace tickwell::testing
