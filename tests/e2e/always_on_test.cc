// `tickwell record` in windows.

#include "tests/e2e/recording.h"

namespace tickwell::testing {
namespace {

using AlwaysOnTest = RecordingTest;

TEST_F(AlwaysOnTest, WindowsHoldEveryProcessNamedAndAddUpToTheCpuTime) {
  const Outcome run =
      Record({"tests/e2e/native", "fork-and-exec", "1.2"}, {"--rotate", "0.3"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(Has(run.err, " windows, up to ")) << run.err;
  Words convert = scratch_.List("");
  ASSERT_GE(convert.size(), 4U);
  convert.insert(convert.begin(), "convert");
  convert.insert(convert.end(), {"-o", output_});
  ASSERT_EQ(RunTickwell(convert).exit_code, 0);
  const Findings found = Findings::OfFile(output_);
  EXPECT_NEAR(found.weight() / 1.2e9, 1, 0.25);
  EXPECT_NEAR(found.Total("half"), 0.5, 0.15) << found.Dump();
  EXPECT_NEAR(found.Total("third"), 0.3, 0.15);
  EXPECT_FALSE(found.Warns("unfinished"));
}

TEST_F(AlwaysOnTest, PprofWindowsAppearWhileTheCommandRunsAndFewAreKept) {
  const Outcome run = RunTickwell({"record", "-o", "app.pb.gz", "--rotate",
                                   "0.1", "--keep", "2", "lua5.4", "-e", R"(
         local seen, count = {}, 0
         while count < 4 do
           for name in io.popen("ls"):lines() do
             if not seen[name] then seen[name], count = true, count + 1 end
           end
           for _ = 1, 2e7 do end
         end)"},
                                  {.directory = scratch_.folder()});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const Words files = scratch_.List("");
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(RunProgram({"gzip", "-t", files[0]}).exit_code, 0);
  EXPECT_EQ(RunTickwell({"report", files[0]}).exit_code, 0);
}

TEST_F(AlwaysOnTest, ASignalToTickwellStartsAndStopsTheRecording) {
  const Outcome run = Record(Lua(R"lua(
      local function burn() local stop = os.clock() + 0.2; while os.clock() < stop do for _ = 1, 1e5 do end end end
      local function before() burn() end
      local function during() burn() end
      local function after() burn() end
      local parent = io.open("/proc/self/stat"):read("a"):match("%) %a (%d+)")
      local function toggle() os.execute("kill -USR2 " .. parent .. "; sleep 0.5") end
      before(); toggle(); during(); toggle(); after())lua"),
                             {"--toggle-signal", "USR2"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  ASSERT_EQ(scratch_.List("out.").size(), 1U) << run.err;
  const Findings found = Findings::OfFile(scratch_.List("out.")[0]);
  EXPECT_GT(found.Total("during"), 0.5) << found.Dump();
  EXPECT_EQ(found.Total("before") + found.Total("after"), 0);
}

TEST_F(AlwaysOnTest, AKilledCommandLeavesItsLastWindow) {
  const Outcome run = Record(Lua(R"lua(
      local stop = os.clock() + 1.2
      while os.clock() < stop do for _ = 1, 1e5 do end end
      os.execute("kill -KILL $PPID"))lua"),
                             {"--rotate", "1000000"});
  EXPECT_EQ(run.exit_code, 128 + SIGKILL);
  ASSERT_EQ(scratch_.List("out.").size(), 1U) << run.err;
  EXPECT_GT(Findings::OfFile(scratch_.List("out.")[0]).weight(), 0.2e9);
}

TEST_F(AlwaysOnTest, RefusesBeforeRunning) {
  for (const Words& flags :
       std::vector<Words>{{"--keep", "1"},
                          {"--rotate", "0"},
                          {"--rotate", "1", "-o", "-"},
                          {"--rotate", "1", "-o", "/dev/null"},
                          {"--toggle-signal", "KILL"},
                          {"--toggle-signal", "USR1", "--signal", "USR1"}}) {
    const Outcome run = Record({"echo", "ran"}, flags);
    EXPECT_NE(run.exit_code, 0) << flags[0];
    EXPECT_EQ(run.out, "");
  }
}

}  // namespace
}  // namespace tickwell::testing
