// What only the real `tickwell` can show of reading and writing files.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/support/process.h"

namespace tickwell::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(FormatCommandTest, RecordFoldsTheInterpreterAsConvertDoes) {
  const Scratch scratch;
  const RunOptions here = {.directory = scratch.folder()};
  scratch.Write(
      "a.lua",
      "local function make() for i = 1, 1e6 do local t = {i} end end make()");
  const auto folded = [&](const char* file) {
    EXPECT_EQ(RunTickwell({"record", "--mode", "alloc", "-o", file, "--",
                           "lua5.4", "a.lua"},
                          here)
                  .exit_code,
              0);
    return RunTickwell(
        {"convert", file, "--interpreter-frames", "--to", "folded", "-o", "-"},
        here);
  };
  const Outcome kept = folded("a.tw");
  EXPECT_THAT(kept.out, HasSubstr("make (a.lua:1);"));
  EXPECT_THAT(kept.err, HasSubstr("folded holds one sample type"));
  const Outcome converted = folded("a.pb.gz");
  EXPECT_THAT(converted.out, HasSubstr("make (a.lua:1) "));
  EXPECT_THAT(converted.out, Not(HasSubstr("make (a.lua:1);")));
}

TEST(FormatCommandTest, RunningOutOfMemoryNamesTheFile) {
  const Scratch scratch;
  std::string large;
  for (int line = 0; line < 100'000; ++line)
    large += "main;f" + std::to_string(line) + " 1\n";
  scratch.Write("large.folded", large);
  scratch.Write("small.folded", "main 1\n");
  const auto report = [&](int megabytes, const char* files) {
    return RunProgram({"sh", "-c",
                       "ulimit -v " + std::to_string(megabytes << 10) +
                           "; exec \"$0\" report " + files,
                       AbsolutePath("profiler/cli/tickwell")},
                      {.directory = scratch.folder()});
  };
  // From the least that starts the command, memory ends at each stage in turn.
  int megabytes = 16;
  while (megabytes < 1024 && report(megabytes, "small.folded").exit_code != 0)
    megabytes += 8;
  int failures = 0;
  for (; megabytes < 1024; megabytes += 8, ++failures) {
    const Outcome outcome = report(megabytes, "large.folded");
    if (outcome.exit_code == 0) break;
    ASSERT_THAT(outcome.err, HasSubstr("large.folded: out of memory"))
        << megabytes;
  }
  EXPECT_GT(failures, 0);
}

}  // namespace
}  // namespace tickwell::testing
