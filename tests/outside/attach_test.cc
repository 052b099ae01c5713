// `record -p`, on real programs.

#include "tests/outside/looking.h"

namespace tickwell::testing {
namespace {

using AttachTest = LookingTest;

TEST_F(AttachTest, FindsKnownSharesInC) {
  const Findings found = Attach("target mix");
  ExpectKnownShares(found);
  EXPECT_NEAR(found.Under({"main", "mix"}), 0.5, 0.2);
  EXPECT_NEAR(found.weight() / found.profile().recording.cpu_time_ns, 1, 0.1);
}

TEST_F(AttachTest, FindsKnownSharesInCPython) {
  const Findings found = Attach("/usr/bin/python3 mix.py");
  ExpectKnownShares(found);
  EXPECT_NEAR(found.Under({"Thread.run", "mix", "burn"}), 0.5, 0.2);
  EXPECT_GT(found.Line("burn", 13) + found.Line("burn", 14), 0.3);
}

TEST_F(AttachTest, FindsKnownSharesInLua) {
  RunIn(scratch_, {"cc", "lua_states.c", "-llua5.4", "-o", "states"});
  ExpectKnownShares(Attach("states mix.lua"));
}

TEST_F(AttachTest, FindsKnownSharesInLuaJit) {
  RunIn(scratch_, {"cc", "-DWITH_LUAJIT", "lua_states.c", "-lluajit-5.1", "-o",
                   "states"});
  ExpectKnownShares(Attach("states mix.lua"));
}

TEST_F(AttachTest, NeverPairsAScriptFrameWithAnothersNativeFrame) {
  const Findings found = Attach("/usr/bin/python3 pairs.py");
  EXPECT_GT(found.Under({"first", "crc32_z"}), 0.1) << found.Dump();
  EXPECT_GT(found.Under({"second", "adler32_z"}), 0.1);
  EXPECT_EQ(found.Under({"first", "adler32_z"}), 0);
  EXPECT_EQ(found.Under({"second", "crc32_z"}), 0);
}

TEST_F(AttachTest, TakesInLaterThreadsAndChildren) {
  const Findings found = Attach("target offspring");
  EXPECT_NEAR(found.Total("third"), 0.5, 0.1) << found.Dump();
  EXPECT_NEAR(found.Total("fifth"), 0.5, 0.1);
}

TEST_F(AttachTest, TakesInChildrenThatAreThereAlready) {
  ExpectKnownShares(Attach("bash -c 'target mix 3; true'"));
}

TEST_F(AttachTest, ShowsBlockedThreadsInWallMode) {
  const Findings found =
      Attach("target half-asleep", "--duration 1 --mode wall");
  EXPECT_NEAR(found.Total("nap"), 0.5, 0.05) << found.Dump();
  EXPECT_NEAR(found.InThread("napper"), 0.5, 0.05);
}

TEST_F(AttachTest, CountsSystemTimeThatItCannotPlace) {
  const Findings found = Attach("target kernel", "--duration 1");
  EXPECT_GT(found.Total("[system time]") + found.Total("main"), 0.95);
  EXPECT_NEAR(found.weight() / found.profile().recording.cpu_time_ns, 1, 0.15);
}

TEST_F(AttachTest, LooksIntoOtherNamespaces) {
  if (geteuid() != 0) GTEST_SKIP() << "it needs root";
  const Findings found = Found(R"(
      mkdir private
      start unshare --mount --pid --fork --kill-child sh -c '
        mount -t tmpfs none private && cp target mix.py private || exit
        private/target mix & exec /usr/bin/python3 private/mix.py'
      tickwell record -o out.tw --duration 2 -p $P)",
                               /*keeps_root=*/true);
  ExpectKnownShares(found);
  EXPECT_GT(found.Total("burn"), 0.1);
  EXPECT_GT(found.Under({"main", "mix"}), 0.1);
}

TEST_F(AttachTest, EndsWithTheProcess) {
  ExpectKnownShares(Attach("target mix 2", ""));
}

TEST_F(AttachTest, EndsAtCtrlCAndLeavesTheProcessRunning) {
  EXPECT_GT(Found(R"(start target mix
      timeout --preserve-status -sINT 1 tickwell record -o out.tw -p $P &&
        kill -0 $P)")
                .Total("mix"),
            0.9);
}

TEST_F(AttachTest, FollowsAnExec) {
  const Findings found = Attach("target exec 0.7", "");
  EXPECT_GT(found.Self("fifth"), 0.2) << found.Dump();
  EXPECT_GT(found.Total("burn"), 0.2);
}

TEST_F(AttachTest, CarriesOnPastAStop) {
  EXPECT_GT(Found(R"(start target mix
      (sleep 0.3; kill -STOP $P; sleep 0.3; kill -CONT $P; sleep 0.2; kill -STOP $P) &
      tickwell record -o out.tw --duration 1.2 --mode wall -p $P)")
                .Total("mix"),
            0.5);
}

TEST_F(AttachTest, SurvivesSpoiltFrames) {
  const Findings found =
      Attach("/usr/bin/python3 garbage.py", "--duration 1 --mode wall");
  EXPECT_GT(found.Total("<module>"), 0.1);
  EXPECT_EQ(Shell("for i in {1..5}; do rm -f lines; start /usr/bin/python3 "
                  "garbage.py; tickwell dump $P || exit; kill -9 $P; done")
                .exit_code,
            0);
}

TEST_F(AttachTest, WithoutPerfReadsScriptFramesAndSaysThatTheyAreBiased) {
  for (const std::string command :
       {"/usr/bin/python3 mix.py", "lua5.4 mix.lua"}) {
    SCOPED_TRACE(command);
    const Findings found = Found("start " + command +
                                 "; rm lines; without_perf tickwell record -o "
                                 "out.tw --duration 2 -p $P");
    ExpectKnownShares(found, "", 0.05);
    EXPECT_TRUE(found.Warns("self time is biased"));
  }
}

TEST_F(AttachTest, NeverCutsACallShortThoughItIsKilledOrSuspended) {
  const Outcome outcome = Shell(R"(
      target fragile 4 & P=$!
      RANDOM=1
      while kill -0 $P 2>/dev/null; do
        for mode in cpu wall; do
          tickwell record -o out.tw -F 10000 --mode $mode -p $P 2>/dev/null &
          for signal in STOP CONT KILL; do
            sleep 0.0$((RANDOM % 90 + 10))
            kill -$signal $! 2>/dev/null
          done
        done
      done 2>/dev/null
      wait $P)");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
}

}  // namespace
}  // namespace tickwell::testing
