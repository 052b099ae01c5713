// Waits and locks of a real program, under `tickwell record`.

#include "tests/modes/modes.h"

namespace tickwell::testing {
namespace {

constexpr char kWaiting[] = "tests/modes/waiting";

TEST_F(ModesTest, EachWaitHasItsCause) {
  for (const char* engine : {"auto", "outside"}) {
    Measure({kWaiting, "each", "1"}, {"--mode", "wall", "--engine", engine});
    const Findings found = Of("wall");
    SCOPED_TRACE(found.Dump());
    for (const Words& wait :
         std::vector<Words>{{"Nap", "[sleep]"},
                            {"ReadPipe", "[I/O]"},
                            {"AwaitChild", "[child or thread]"},
                            {"AwaitThread", "[child or thread]"},
                            {"WaitForWork", "[condition]"}}) {
      EXPECT_GT(found.Under(wait) * found.weight(), 70e6) << wait[0];
      EXPECT_EQ(found.Under({wait[0], "[blocked]"}), 0) << wait[0];
    }
  }
}

TEST_F(ModesTest, AContendedLockLeadsTheWaitsAboveAnIdlePool) {
  const double waited =
      Measure({kWaiting, "queue", "8"}, {"--mode", "wall"})["waited"];
  const Findings found = Of("wall");
  EXPECT_NEAR(found.Under({"UpdateLedger", "[lock]"}) * found.weight() / waited,
              1, 0.2)
      << found.Dump();
  const std::string report = Report();
  EXPECT_LT(report.find("UpdateLedger"), report.find("WaitForWork")) << report;
  EXPECT_LT(report.find("UpdateLedger"), report.find("Queue")) << report;
}

TEST_F(ModesTest, ARangeHoldsItsOwnLengthOfASleep) {
  Measure({"sleep", "0.5"}, {"--mode", "wall"});
  const std::string json = Report({"--range", "0.31,0.33", "--json"});
  EXPECT_NEAR(std::stod(json.substr(json.find("\"total\":") + 8)), 20e6, 1e6)
      << json;
}

TEST_F(ModesTest, AmongManyIdleThreadsOneThatWakesIsSeenAndNoTimeIsLost) {
  for (const char* engine : {"auto", "outside"}) {
    const double napped =
        Measure({kWaiting, "wake", "100"},
                {"--mode", "wall", "--engine", engine})["waited"];
    const Findings found = Of("wall");
    EXPECT_NEAR(found.Total("Nap") * found.weight() / napped, 1, 0.25)
        << found.Dump();
    EXPECT_NEAR(found.Total("WaitForWork") * found.weight() / 100, 0.8e9,
                0.1e9);
  }
}

TEST_F(ModesTest, LockModeNamesWaiterAndHolderAndNoConditionVariable) {
  const double waited =
      Measure({kWaiting, "queue", "8"}, {"--mode", "lock"})["waited"];
  const Findings waiters = Of("lock");
  EXPECT_NEAR(
      waiters.Under({"UpdateLedger", "[lock]"}) * waiters.weight() / waited, 1,
      0.05)
      << waiters.Dump();
  EXPECT_LT(waiters.Total("WaitForWork"), 0.05);
  const Findings holders = Of("lock_holder");
  EXPECT_NEAR(holders.Self("UpdateLedger") * holders.weight() / waited, 1, 0.05)
      << holders.Dump();
}

TEST_F(ModesTest, ReadersWaitAndTheWriterIsBlamed) {
  const double waited =
      Measure({kWaiting, "table", "0"}, {"--mode", "lock"})["waited"];
  const Findings waiters = Of("lock");
  EXPECT_NEAR(waiters.Total("ReadTable") * waiters.weight() / waited, 1, 0.05)
      << waiters.Dump();
  const Findings holders = Of("lock_holder");
  EXPECT_NEAR(holders.Total("RebuildTable") * holders.weight() / waited, 1, 0.1)
      << holders.Dump();
}

TEST_F(ModesTest, DumpSaysWhatEachThreadWaitsFor) {
  const Outcome run = RunProgram({"bash", "-c", R"(
      sleep 1 | tests/modes/waiting input 1 &
      sleep 0.3
      profiler/cli/tickwell dump $!)"});
  EXPECT_TRUE(Has(run.out, "sleeping (io)") &&
              Has(run.out, "sleeping (condition)"))
      << run.out << run.err;
}

}  // namespace
}  // namespace tickwell::testing
