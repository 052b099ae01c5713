// What was released must go on working. frozen/ holds the released symbols
// and, for each release, its C headers and a program written against them.

#include <fmt/core.h>

#include <string>
#include <vector>

#include "tests/package/unpacked.h"
#include "tests/support/findings.h"

namespace tickwell::testing {
namespace {

class PromisesTest : public PackageTest {};

// With that release's headers and today's, and with each of today's libraries.
std::vector<std::string> BuildsOfProgram(const std::string& release) {
  const std::string frozen = "$TESTS/frozen/" + release;
  std::vector<std::string> builds;
  for (const char* headers : {frozen.c_str(), "$ROOT/include"}) {
    for (const char* library : {"libtickwell.so", "libtickwell.a"}) {
      builds.push_back(fmt::format(R"sh(
        cc -std=c99 -pedantic -Wall -Wextra -Werror -I "{}" "{}/program.c" \
          "$ROOT/lib/{}" -lz -lm "-Wl,-rpath,$ROOT/lib")sh",
                                   headers, frozen, library));
    }
  }
  return builds;
}

TEST_F(PromisesTest, TheProgramOfRelease01Runs) {
  for (const std::string& build : BuildsOfProgram("0.1.0")) {
    SCOPED_TRACE(build);
    Output(build);
    EXPECT_EQ(Output("./a.out"),
              "refused: 1\n"
              "main app.script:1 self 0 total 12\n"
              "compiled app.script:20 self 7 total 7\n"
              "leaf app.script:10 self 5 total 5\n");
    const Findings found = Findings::OfFile(output_);
    EXPECT_DOUBLE_EQ(found.Line("compiled", 21), 7.0 / 12);
    EXPECT_DOUBLE_EQ(found.Line("leaf", 11), 5.0 / 12);
    EXPECT_DOUBLE_EQ(found.InState("parsing"), 5.0 / 12);
  }
}

TEST_F(PromisesTest, TheProgramOfRelease02Runs) {
  for (const std::string& build : BuildsOfProgram("0.2.0")) {
    SCOPED_TRACE(build);
    Output(build);
    EXPECT_EQ(Output("./a.out"),
              "recording: 0, then 1\n"
              "main:1:2 self 0\n"
              "compiled:20:4 self 7\n"
              "leaf:10:3 self 5\n"
              "deepest: 500\n"
              "table in the dump: 1\n");
    const Findings found = Findings::OfFile(output_);
    EXPECT_DOUBLE_EQ(found.Line("compiled", 21), 7.0 / 12);
    EXPECT_DOUBLE_EQ(found.Line("leaf", 12), 5.0 / 12);
    const auto& deoptimizations = found.profile().recording.deoptimizations;
    ASSERT_EQ(deoptimizations.size(), 1);
    EXPECT_EQ(deoptimizations[0].reason, "wrong type");
    const auto total = [&](const char* file, const char* type,
                           const char* function) {
      return Findings::OfFile(scratch_.Path(file), type).Total(function);
    };
    EXPECT_EQ(total("lock.tw", "lock", "leaf"), 1);
    EXPECT_GT(total("tasks.tw", "tasks", "leaf"), 0);
    EXPECT_EQ(total("heap.tw", "alloc_space", "leaf"), 1);
  }
}

TEST_F(PromisesTest, NoPrototypeFieldOrConstantHasChanged) {
  EXPECT_EQ(Output(R"sh(
    for release in "$TESTS"/frozen/*/; do
      bash "$TESTS/frozen/describe_abi.sh" "$release"
    done | sort -u >was
    bash "$TESTS/frozen/describe_abi.sh" "$ROOT/include" >is
    comm -23 was is)sh"),
            "");
  const std::string described = Output("cat was");
  for (const char* fact :
       {"tw_stack.depth at 20 size 4\n", "TW_IO_ERROR = 5\n",
        "tw_line size 12\n", "tw_status tw_drain (void);",
        "tw_stack.room at 24 size 4\n", "tw_recording.warn at 16 size 8\n"}) {
    EXPECT_TRUE(Has(described, fact)) << fact;
  }
}

TEST_F(PromisesTest, TheCurrentVersionIsFrozen) {
  const Outcome found = Shell(
      R"sh(ls "$TESTS/frozen/$(pkg-config --modversion tickwell)/program.c")sh");
  EXPECT_EQ(found.exit_code, 0) << "Run frozen/freeze.sh.\n" << found.err;
}

TEST_F(PromisesTest, TheExportedSymbolsAreTheListedOnes) {
  const Outcome difference = Shell(R"sh(
    nm -Dj --defined-only "$ROOT/lib/libtickwell.so" | LC_ALL=C sort |
      diff "$TESTS/frozen/symbols.txt" -)sh");
  EXPECT_EQ(difference.exit_code, 0)
      << "Never remove a symbol. Add a new one to frozen/symbols.txt.\n"
      << difference.out << difference.err;
}

}  // namespace
}  // namespace tickwell::testing
