#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/profiler/symbolize/fixture.h"

namespace tickwell::testing {
namespace {

class SymbolizeCommandTest : public ::testing::Test {
 protected:
  const Scratch scratch_;
  const Probe probe_ = BuildProbe(scratch_, {"gcc", "-g"});
  const std::string address_ = fmt::format("{:#x}", probe_.address);
  const std::string answer_ =
      fmt::format("inner\n{0}:6\nmiddle\n{0}:10\nouter\n{0}:14\n\n",
                  scratch_.Path("probe.c"));
};

TEST_F(SymbolizeCommandTest, AnswersArgumentsAndStandardInputAlike) {
  const std::string expected = answer_ + "0xabcdef0\n??:0\n\n";
  for (const Outcome& outcome :
       {RunTickwell({"symbolize", probe_.path, address_, "abcdef0"}),
        RunTickwell(
            {"symbolize", probe_.path},
            {.input = "\xef\xbb\xbf" + address_ + "\r\n\r\n  0XABCDEF0 "})}) {
    EXPECT_EQ(outcome.out, expected);
    EXPECT_EQ(outcome.err, "");
    EXPECT_EQ(outcome.exit_code, 0);
  }
}

TEST_F(SymbolizeCommandTest, AnswersBeforeItsInputEnds) {
  const Outcome outcome = RunProgram(
      {"bash", "-c",
       R"(coproc "$0" symbolize "$1"; echo "$2" >&"${COPROC[1]}"
          read -r -t 60 name <&"${COPROC[0]}"; echo "$name")",
       AbsolutePath("profiler/cli/tickwell"), probe_.path, address_});
  EXPECT_EQ(outcome.out, "inner\n");
}

TEST_F(SymbolizeCommandTest, NamesTheLineOfABadAddress) {
  const Outcome outcome = RunTickwell({"symbolize", probe_.path},
                                      {.input = address_ + "\r\nmain\x1b\n"});
  EXPECT_EQ(outcome.out, answer_);
  EXPECT_EQ(outcome.err,
            "tickwell: standard input:2: expected a hexadecimal address, found "
            "\"main\\x1b\"\n");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(
      RunTickwell({"symbolize", probe_.path, "1ffffffffffffffff"}).exit_code,
      2);
}

TEST_F(SymbolizeCommandTest, WarnsOnceOfAStrippedBinary) {
  const std::string name = fmt::format("probe+{:#x}\n??:0\n\n",
                                       AddressOfSymbol(probe_.path, "outer"));
  RunIn(scratch_, {"strip", "probe"});
  const Outcome outcome =
      RunTickwell({"symbolize", probe_.path, address_, address_});
  EXPECT_EQ(outcome.out, name + name);
  EXPECT_EQ(outcome.err, "tickwell: warning: " + probe_.path +
                             ": stripped, so only exported functions have "
                             "names; install its debug package\n");
  EXPECT_EQ(outcome.exit_code, 0);
}

TEST_F(SymbolizeCommandTest, RefusesWhatIsNotALinkedBinary) {
  RunIn(scratch_, {"gcc", "-c", "probe.c"});
  RunIn(scratch_, {"mkfifo", "pipe"});
  for (const auto& [file, cause] :
       {std::pair("probe.c", "not an ELF binary"),
        std::pair("probe.o", "not a linked program"),
        std::pair("pipe", "not a regular file"),
        std::pair("gone", "No such file")}) {
    const Outcome outcome =
        RunTickwell({"symbolize", scratch_.Path(file), "1"});
    EXPECT_NE(outcome.err.find(cause), std::string::npos) << outcome.err;
    EXPECT_EQ(outcome.exit_code, 1);
  }
}

}  // namespace
}  // namespace tickwell::testing
