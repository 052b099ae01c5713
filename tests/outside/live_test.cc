// `dump` and `top`.

#include "tests/outside/looking.h"

namespace tickwell::testing {
namespace {

using LiveTest = LookingTest;

TEST_F(LiveTest, DumpPrintsMixedStacksWithFilesAndLines) {
  const Outcome dump =
      Shell("start /usr/bin/python3 mix.py; sleep 0.1; tickwell dump $P");
  EXPECT_EQ(dump.exit_code, 0) << dump.err;
  for (const char* part :
       {"python3 mix.py\n", "\": sleeping", "clock_nanosleep", "    nap (",
        "mix.py:37)\n", "    burn ("})
    EXPECT_TRUE(Has(dump.out, part)) << part << dump.out;
}

TEST_F(LiveTest, DumpWritesEveryThreadAsJson) {
  const Outcome dump = Shell(R"(start target nap; sleep 0.2
      tickwell dump $P --json | /usr/bin/python3 -c '
import collections, json, sys
print(sorted(collections.Counter(
    (each["name"], each["state"],
     *{"nap", "mix"} & {frame["name"] for frame in each["frames"]})
    for each in json.load(sys.stdin)["threads"]).items()))')");
  EXPECT_EQ(dump.out,
            "[(('napper', 'sleeping', 'nap'), 100), "
            "(('target', 'running', 'mix'), 1)]\n")
      << dump.err;
}

TEST_F(LiveTest, DumpReadsAStoppedProcessAndLeavesItStopped) {
  const Outcome dump = Shell(R"(start lua5.4 mix.lua; sleep 0.1
      kill -STOP $P; sleep 0.1; tickwell dump $P; grep State /proc/$P/status)");
  for (const char* part : {"\": stopped", "burn (mix.lua:", "T (stopped)"})
    EXPECT_TRUE(Has(dump.out, part)) << part << dump.out << dump.err;
}

TEST_F(LiveTest, TopPrintsTablesWithoutATerminal) {
  for (const char* script :
       {"start target mix; tickwell top --interval 0.4 --duration 1 -p $P",
        "tickwell top --interval 0.4 -- target mix 1"}) {
    const Outcome top = Shell(script);
    EXPECT_EQ(top.exit_code, 0) << top.err;
    EXPECT_NE(top.out.find(" half"), top.out.rfind(" half")) << top.out;
    EXPECT_FALSE(Has(top.out, "\x1b"));
    EXPECT_TRUE(scratch_.List("profile.tw").empty());
  }
}

TEST_F(LiveTest, TopTakesKeysInATerminal) {
  const Outcome top = Shell(R"(start target mix
      { sleep 1; for key in s t a p p w q; do printf $key; sleep 0.1; done; } |
        TERM=xterm script -qec "stty rows 24 cols 100
          tickwell top --interval 0.2 -o out.tw -p $P" /dev/null &&
      kill -0 $P)");
  EXPECT_EQ(top.exit_code, 0) << top.out;
  for (const char* part : {"half", "aused", "Saved out.tw"})
    EXPECT_TRUE(Has(top.out, part)) << part << top.out;
  EXPECT_GT(Findings::OfFile(output_).Total("mix"), 0.9);
}

}  // namespace
}  // namespace tickwell::testing
