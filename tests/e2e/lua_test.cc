// Debian's own lua5.4 under `tickwell record`.

#include "tests/e2e/recording.h"

namespace tickwell::testing {
namespace {

class LuaTest : public RecordingTest {
 protected:
  void ExpectKnownShares(const std::string& engine) {
    const Outcome run =
        Record({"lua5.4", "tests/e2e/lua/known_shares.lua", "1.5"},
               {"--engine", engine});
    if (Has(run.err, "not available")) GTEST_SKIP() << run.err;
    const Findings found = Findings::OfFile(output_);
    SCOPED_TRACE(found.Dump());
    EXPECT_NEAR(found.Self("plain"), 0.3, 0.1);
    EXPECT_NEAR(found.Under({"main chunk", "coroutine.wrap", "in_coroutine"}),
                0.2, 0.1);
    EXPECT_NEAR(found.Under({"sort_slowly", "table.sort", "slow_compare"}), 0.2,
                0.1);
    EXPECT_NEAR(found.Self("table.sort"), 0.1, 0.07);
    EXPECT_NEAR(found.Self("file:read"), 0.2, 0.1);
    EXPECT_NEAR(found.weight() / found.profile().recording.cpu_time_ns, 1, 0.2);
  }
};

TEST_F(LuaTest, KnownSharesOnPerf) { ExpectKnownShares("perf"); }
TEST_F(LuaTest, KnownSharesOnTimer) { ExpectKnownShares("timer"); }

TEST_F(LuaTest, LinesAreRightInALoopWithoutCalls) {
  const Findings found = Profile(Lua(R"(local function hot()
    local x = 1
    for _ = 1, 200000 do
      x = x ~ 1 ~ 2 ~ 3 ~ 4 ~ 5 ~ 6 ~ 7 ~ 8 ~ 9 ~ 10
      x = x ~ 1 ~ 2 ~ 3 ~ 4 ~ 5 ~ 6 ~ 7 ~ 8 ~ 9 ~ 10 ~ 1 ~ 2 ~ 3 ~ 4 ~ 5 ~ 6 ~ 7 ~ 8 ~ 9 ~ 10
    end
  end
  while os.clock() < 0.6 do hot() end)"));
  EXPECT_NEAR(found.Line("hot", 4), 0.32, 0.18);
  EXPECT_NEAR(found.Line("hot", 5), 0.64, 0.18);
}

TEST_F(LuaTest, TheScriptSeesNoDifference) {
  const Words command = Lua(R"(
    local calls = 0
    local function hook() calls = calls + 1 end
    debug.sethook(hook, "", 1000)
    for _ = 1, 5000000 do end
    print(calls, debug.gethook() == hook, io.read("a"), #arg, package.loaded.tickwell)
    debug.sethook()
    error("boom"))");
  const Outcome plain = RunProgram(command, {.input = "typed"});
  const Outcome recorded = Record(command, {}, {.input = "typed"});
  EXPECT_EQ(plain.exit_code, 1);
  EXPECT_EQ(recorded.exit_code, 1);
  EXPECT_EQ(recorded.out, plain.out);
  EXPECT_TRUE(Has(recorded.err, plain.err)) << recorded.err;
}

TEST_F(LuaTest, FindsTheStateUnderAShellAndWithoutLuaInit) {
  const Findings found =
      Profile({"sh", "-c",
               "lua5.4 -E -e 'local function f() for i = 1, 1e5 do end end "
               "while os.clock() < 0.3 do pcall(f) end'; true"});
  EXPECT_GT(found.Under({"main chunk", "pcall", "f"}), 0.7) << found.Dump();
}

TEST_F(LuaTest, ShowsTheCollectorAndFinalizers) {
  const Findings found = Profile(Lua(R"(
    local kept = {}
    for i = 1, 100000 do kept[i] = {} end
    while os.clock() < 0.3 do collectgarbage() end
    local function finalize() while os.clock() < 0.6 do for _ = 1, 1e5 do end end end
    setmetatable({}, {__gc = finalize})
    collectgarbage())"));
  EXPECT_NEAR(found.InState("GC"), 0.45, 0.25);
  EXPECT_NEAR(found.Under({"collectgarbage", "finalize"}), 0.5, 0.2);
}

TEST_F(LuaTest, NativeFramesOfACModuleStandBetweenTheScripts) {
  const Findings found = Profile(Lua(R"(
    package.cpath = "tests/e2e/?.so"
    local function inner() for _ = 1, 3e6 do end end
    local function outer() require("lua_module").run(inner) end
    while os.clock() < 0.5 do outer() end)"));
  const double native =
      found.Under({"outer", "lua_module.run", "call_back", "native_work"});
  const double script =
      found.Under({"outer", "lua_module.run", "call_back", "inner"});
  EXPECT_GT(native, 0.1) << found.Dump();
  EXPECT_GT(script, 0.05);
  EXPECT_GT(native + script, 0.9);
}

TEST_F(LuaTest, ThreeThreadsHaveTheirOwnTrees) {
  const Findings found = Profile({"tests/e2e/lua_threads", "0.8"});
  for (const auto& [name, share] :
       {std::pair("first", 0.5), {"second", 0.3}, {"third", 0.2}}) {
    EXPECT_NEAR(found.Self(name), share, 0.12) << found.Dump();
    EXPECT_NEAR(found.InThread(name), found.Self(name), 0.05);
  }
}

TEST_F(LuaTest, WallModeGivesABlockedFunctionItsTime) {
  const Findings found = Profile(Lua(R"(
    local function blocks() assert(io.popen("sleep 0.5; echo x"):read() == "x") end
    blocks())"),
                                 {"--mode", "wall"});
  EXPECT_NEAR(found.Under({"blocks", "file:read"}) * found.weight(), 0.8e9,
              0.5e9)
      << found.Dump();
}

TEST_F(LuaTest, SurvivesStackGrowthErrorsAndChurnAtTheTopRate) {
  const Outcome run = Record(Lua(R"(
    local function down(n) return n == 0 and error("x") or down(n - 1) + 1 end
    local turns = 0
    while os.clock() < 0.6 do
      turns = turns + 1
      coroutine.wrap(function() pcall(down, turns % 3000) coroutine.yield() end)()
      load("return function() return " .. turns .. " end")()()
    end
    print("fine"))"),
                             {"-F", "10000"});
  EXPECT_EQ(run.out, "fine\n") << run.err;
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Total("down"), 0.2);
  EXPECT_LT(found.Total("[unknown]"), 0.01);
}

TEST_F(LuaTest, AKilledHostLeavesAllButItsLastSecond) {
  // `record` is killed too, so the file is as the host left it.
  RunProgram({"setsid", "-w", "profiler/cli/tickwell", "record", "-o", output_,
              "--", "lua5.4", "-e",
              R"(
         local function work() for _ = 1, 1e5 do end end
         while os.clock() < 1.6 do work() end
         os.execute 'kill -KILL 0')"},
             {.environment = {"TMPDIR=" + scratch_.folder()}});
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Self("work") * found.weight(), 0.6e9);
  EXPECT_TRUE(found.Warns("unfinished"));
  EXPECT_TRUE(Has(RunTickwell({"report", output_}).out, "__libc_start_main"));
}

TEST_F(LuaTest, AnUnknownLuaIsRefusedWithAMessageAndStillRuns) {
  const Outcome run = Record({"tests/e2e/unknown_lua"});
  EXPECT_EQ(run.exit_code, 7);
  EXPECT_TRUE(Has(run.err, "Lua 5.9.1 is not supported")) << run.err;
}

}  // namespace
}  // namespace tickwell::testing
