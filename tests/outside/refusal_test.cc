// A process that cannot be read gets one line, with the cause and the remedy.

#include <algorithm>

#include "tests/outside/looking.h"

namespace tickwell::testing {
namespace {

class RefusalTest : public LookingTest {
 protected:
  // `before` ends in the words that stand before `tickwell`.
  void ExpectRefused(const std::string& before, const char* cause,
                     const char* remedy, bool keeps_root = false) {
    for (const char* command : {"record -o out.tw -p", "dump", "top -p"}) {
      const Outcome outcome =
          Shell("rm -f lines; " + before + " tickwell " + command + " $P",
                keeps_root);
      EXPECT_EQ(outcome.exit_code, 1) << command;
      EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
      EXPECT_TRUE(Has(outcome.err, cause) && Has(outcome.err, remedy))
          << outcome.err;
      EXPECT_TRUE(scratch_.List("out.tw").empty());
    }
  }
};

TEST_F(RefusalTest, NoSuchProcess) {
  ExpectRefused("P=4999999;", "no process 4999999", "`ps`");
}

TEST_F(RefusalTest, OneThatIsNotDumpable) {
  ExpectRefused("start target secret;", "not dumpable", "sudo");
}

TEST_F(RefusalTest, AnotherUsers) {
  if (geteuid() != 0) GTEST_SKIP() << "it needs root";
  ExpectRefused("start target mix; setpriv --reuid=65534", "belongs to user 0",
                "sudo", /*keeps_root=*/true);
}

TEST_F(RefusalTest, RootWithoutTheCapability) {
  if (geteuid() != 0) GTEST_SKIP() << "it needs root";
  ExpectRefused(
      "start setpriv --reuid=65534 target mix; setpriv "
      "--bounding-set=-sys_ptrace",
      "belongs to user 65534", "--cap-add SYS_PTRACE", /*keeps_root=*/true);
}

TEST_F(RefusalTest, NoMemoryIsLeftToLock) {
  const Outcome outcome = Shell(R"(
      ulimit -l 0
      start target half-asleep
      for i in {1..6}; do tickwell record -o $i.tw --duration 2 -p $P & sleep 0.1; done
      tickwell doctor
      wait)");
  EXPECT_TRUE(Has(outcome.err, "raise `ulimit -l`")) << outcome.err;
  EXPECT_TRUE(Has(outcome.out, "cannot lock")) << outcome.out;
}

TEST_F(RefusalTest, FlagsThatNeedTheSamplerInside) {
  const Outcome outcome = Shell("tickwell record --mode alloc -p $$");
  EXPECT_NE(outcome.exit_code, 0);
  EXPECT_TRUE(Has(outcome.err, "--mode alloc needs the sampler inside"));
}

}  // namespace
}  // namespace tickwell::testing
