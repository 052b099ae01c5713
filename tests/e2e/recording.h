#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/findings.h"
#include "tests/support/process.h"
#include "tests/support/text.h"

namespace tickwell::testing {

using Words = std::vector<std::string>;

class RecordingTest : public ::testing::Test {
 protected:
  Outcome Record(const Words& command, const Words& flags = {},
                 const RunOptions& options = {}) {
    Words words = {"record", "-o", output_};
    words.insert(words.end(), flags.begin(), flags.end());
    words.emplace_back("--");
    words.insert(words.end(), command.begin(), command.end());
    return RunTickwell(words, options);
  }

  Findings Profile(const Words& command, const Words& flags = {}) {
    const Outcome outcome = Record(command, flags);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return Findings::OfFile(output_);
  }

  Words Lua(std::string_view script) {
    return {"lua5.4", scratch_.Write("app.lua", script)};
  }

  const Scratch scratch_;
  const std::string output_ = scratch_.Path("out.tw");
};

}  // namespace tickwell::testing
