// Commands that cannot be sampled from inside.

#include "tests/outside/looking.h"

namespace tickwell::testing {
namespace {

using LaunchedTest = LookingTest;

TEST_F(LaunchedTest, TheOutsideEnginePutsNothingIntoTheCommand) {
  ExpectKnownShares(Found(R"(tickwell record -o out.tw --engine outside -- \
      sh -c '! grep tickwell_ /proc/$$/maps && lua5.4 mix.lua 2')"));
}

TEST_F(LaunchedTest, AStaticProgramIsSampledByDefault) {
  RunIn(scratch_, {"cc", "-O1", "-static", "target.c", "-o", "built"});
  const Findings found = Found("tickwell record -o out.tw -- built mix 2");
  ExpectKnownShares(found);
  EXPECT_GT(found.Under({"main", "mix", "half"}), 0.1);
}

TEST_F(LaunchedTest, AMuslProgramIsSampledByDefault) {
  RunIn(scratch_, {"musl-gcc", "-O1", "target.c", "-o", "built"});
  ExpectKnownShares(Found("tickwell record -o out.tw -- built mix 2"));
}

TEST_F(LaunchedTest, AGoProgramIsSampledByDefault) {
  RunIn(scratch_,
        {"env", "GOCACHE=" + scratch_.Path("cache"), "/usr/lib/go-1.19/bin/go",
         "build", "-o", "built", "mix.go"});
  ExpectKnownShares(Found("tickwell record -o out.tw -- built 2"), "main.");
}

TEST_F(LaunchedTest, AClearedEnvironmentIsSampledByDefault) {
  ExpectKnownShares(
      Found("tickwell record -o out.tw -- env -i ./target mix 2"));
}

TEST_F(LaunchedTest, ASanitizerBuildIsSampledByDefault) {
  RunIn(scratch_,
        {"cc", "-O1", "-fsanitize=thread", "target.c", "-o", "built"});
  ExpectKnownShares(
      Found("tickwell record -o out.tw -- setarch -R built mix 2"));
}

TEST_F(LaunchedTest, AHostThatTakesEverySignalIsSampledByDefault) {
  const Findings found = Found("tickwell record -o out.tw -- target deaf 2");
  EXPECT_GT(found.weight(), 1e9);
  ExpectKnownShares(found);
}

}  // namespace
}  // namespace tickwell::testing
