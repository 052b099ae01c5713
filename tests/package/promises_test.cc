// What was released must go on working. frozen/ holds the released C headers,
// the released symbols, and a program written against them.

#include <fmt/core.h>

#include "tests/package/unpacked.h"
#include "tests/support/findings.h"

namespace tickwell::testing {
namespace {

class PromisesTest : public PackageTest {};

TEST_F(PromisesTest, TheFrozenProgramRunsWithEitherHeaderAndEitherLibrary) {
  for (const char* headers : {"$TESTS/frozen", "$ROOT/include"}) {
    for (const char* library : {"libtickwell.so", "libtickwell.a"}) {
      const std::string build = fmt::format(R"sh(
        cc -std=c99 -pedantic -Wall -Wextra -Werror -I "{}" "$TESTS/frozen/program.c" \
          "$ROOT/lib/{}" -lz -lm "-Wl,-rpath,$ROOT/lib")sh",
                                            headers, library);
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
}

TEST_F(PromisesTest, NoPrototypeFieldOrConstantHasChanged) {
  EXPECT_EQ(Output(R"sh(
    bash "$TESTS/frozen/describe_abi.sh" "$TESTS/frozen" >was
    bash "$TESTS/frozen/describe_abi.sh" "$ROOT/include" >is
    comm -23 was is)sh"),
            "");
  const std::string described = Output("cat was");
  for (const char* fact : {"tw_stack.depth at 20 size 4\n", "TW_IO_ERROR = 5\n",
                           "tw_line size 12\n", "tw_status tw_drain (void);"}) {
    EXPECT_TRUE(Has(described, fact)) << fact;
  }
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
