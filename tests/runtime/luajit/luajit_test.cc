// Debian's own LuaJIT under `tickwell record`.

#include <algorithm>
#include <sstream>

#include "tests/e2e/recording.h"

namespace tickwell::testing {
namespace {

// On one line, so that a script's own lines count from 1.
constexpr char kPrelude[] =
    "local function spend(seconds, work) local stop = os.clock() + seconds "
    "while os.clock() < stop do work() end end jit.off(spend) ";

class LuaJitTest : public RecordingTest {
 protected:
  Words Script(const std::string& text) {
    return {"luajit", scratch_.Write("app.lua", kPrelude + text)};
  }

  void ExpectSameOutput(const Words& command, const Words& flags = {}) {
    const Outcome plain = RunProgram(command);
    const Outcome recorded = Record(command, flags);
    EXPECT_NE(plain.out, "") << plain.err;
    EXPECT_EQ(recorded.out, plain.out);
    EXPECT_EQ(recorded.exit_code, plain.exit_code);
    EXPECT_TRUE(Has(recorded.err, plain.err)) << recorded.err;
  }
};

// The share of `function`'s time that is in this state.
double PartInState(const Findings& found, const std::string& function,
                   const std::string& state) {
  return found.Share([&](const Findings::Row& row) {
    return row.vm_state == state &&
           std::ranges::count(row.names, function) != 0;
  }) / found.Total(function);
}

double ShareOfCategory(const Findings& found, Category category) {
  return found.Share(
      [&](const Findings::Row& row) { return row.leaf_category == category; });
}

TEST_F(LuaJitTest, KnownSharesAndStates) {
  const Outcome run =
      Record({"luajit", "tests/runtime/luajit/known_shares.lua", "1.5"});
  const Findings found = Findings::OfFile(output_);
  SCOPED_TRACE(found.Dump());
  std::istringstream truth(run.out);
  std::string function;
  for (double seconds = 0; truth >> function >> seconds;) {
    EXPECT_NEAR(found.Under({"main chunk", "spend", function}),
                seconds * 1e9 / found.weight(), 0.07)
        << function;
  }
  EXPECT_EQ(function, "foreign") << run.err;
  EXPECT_GT(found.Under({"spend", "coroutine.wrap", "in_coroutine"}), 0.07);
  EXPECT_GT(found.Under({"sorting", "table.sort", "anonymous"}), 0.01);
  EXPECT_LT(found.Total("[incomplete]"), 0.02);

  EXPECT_GT(PartInState(found, "compiled", "JIT"), 0.9);
  EXPECT_GT(PartInState(found, "fib", "interpreter"), 0.9);
  EXPECT_GT(PartInState(found, "table.sort", "C"), 0.5);
  EXPECT_GT(PartInState(found, "allocating", "GC"), 0.1);
  EXPECT_LT(found.Self("foreign"), found.Total("foreign") / 2);
  EXPECT_GT(ShareOfCategory(found, Category::kJit), 0.35);
  EXPECT_GT(ShareOfCategory(found, Category::kInterpreter), 0.1);
}

TEST_F(LuaJitTest, FunctionsInlinedInOneTraceAreToldApart) {
  const Findings found = Profile(Script(R"(local function heavy(x)
      if x >= 0 then x = (((x * 31 + 1) % 1009 * 31 + 1) % 1013 * 31 + 1) % 1019 end
      return x
    end
    local function make() return function(x)
      if x >= 0 then x = (x * 31 + 1) % 1021 end
      return x
    end end
    for _ = 1, 5 do make() end  -- So that traces do not take it for a constant.
    local light = make()
    local function loop()
      local x = 1
      for _ = 1, 1e5 do x = light(select(2, pcall(heavy, x))) end
    end
    spend(0.6, loop))"));
  SCOPED_TRACE(found.Dump());
  EXPECT_NEAR(found.Under({"loop", "pcall", "heavy"}), 0.72, 0.2);
  EXPECT_NEAR(found.Under({"loop", "anonymous"}), 0.25, 0.15);
  EXPECT_GT(found.InState("JIT"), 0.85);
}

TEST_F(LuaJitTest, LinesAreRightInTheInterpreterAndItsHelpers) {
  const Findings found = Profile(Script(R"(jit.off() local function hot()
      local x = 1
      for _ = 1, 20000 do
        x = x / 3 / 5 / 7 * 105
        x = x / 3 / 5 / 7 * 105 / 3 / 5 / 7 * 105
      end
    end
    local function power(x)
      return x ^ 1.5 + 1
    end
    spend(0.4, hot)
    spend(0.3, function() for i = 1, 20000 do power(i) end end))"));
  SCOPED_TRACE(found.Dump());
  EXPECT_NEAR(found.Line("hot", 4) / found.Self("hot"), 0.33, 0.17);
  EXPECT_NEAR(found.Line("hot", 5) / found.Self("hot"), 0.64, 0.17);
  EXPECT_GT(found.Line("power", 9), 0.2);
}

TEST_F(LuaJitTest, ShowsTheCompiler) {
  const Findings found = Profile(Script(R"(
    jit.opt.start("hotloop=1")
    local function recompiled()
      local x = 0
      for i = 1, 20 do x = (x + i) % 7 + math.floor(x / 3) * 5 end
      jit.flush()
    end
    spend(0.3, recompiled))"));
  EXPECT_GT(PartInState(found, "recompiled", "compiler"), 0.5) << found.Dump();
}

TEST_F(LuaJitTest, NamesFunctionsWithoutTheirSource) {
  const Findings found = Profile({"luajit", "-e", std::string(kPrelude) + R"(
    local function burn() spend(0.1, function() for _ = 1, 1e5 do end end) end
    local M = {} function M.field() burn() end function global(...) M.field() end
    local object = setmetatable({}, {__index = function() global(1) end})
    package.loaded.stripped = {run = load(string.dump(function(f) f() end, true))}
    require("stripped").run(function() local _ = object.x end)
    table.foreachi({1}, burn))"});
  EXPECT_GT(found.Under({"main chunk", "stripped.run", "__index", "global",
                         "M.field", "burn"}),
            0.25)
      << found.Dump();
  EXPECT_GT(found.Under({"table.foreachi", "burn"}), 0.25) << found.Dump();
}

TEST_F(LuaJitTest, TheScriptKeepsItsHooksItsProfilerAndItsCompiler) {
  ExpectSameOutput(Script(R"(
    local calls = 0
    local function hook() calls = calls + 1 end
    local function count() for _ = 1, 5e6 do end end
    jit.off(count)
    debug.sethook(hook, "", 1000)
    count()
    print(calls, debug.gethook() == hook)
    debug.sethook()
    local profile, ticks = require "jit.profile", 0
    profile.start("fi1", function() ticks = ticks + 1 end)
    while ticks < 10 do count() end
    profile.stop()
    for _ = 1, 1000 do end
    print((jit.status()), require("jit.util").traceinfo(1) ~= nil)
    io.stderr:write(select(2, pcall(error, "boom", 2)))
    os.exit(3))"));
  EXPECT_GT(Findings::OfFile(output_).Total("count"), 0.3);
}

TEST_F(LuaJitTest, CdataFinalizersRunUnharmedAndAreShown) {
  ExpectSameOutput(Script(R"(
    local ffi = require "ffi"
    local finalized = 0
    local function finalize() for _ = 1, 100 do finalized = finalized + 1 end end
    local function make() for _ = 1, 4e5 do ffi.gc(ffi.new("int[4]"), finalize) end end
    make()
    collectgarbage()
    collectgarbage()
    print(finalized))"),
                   {"-F", "10000"});
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Under({"main chunk", "make", "finalize"}), 0.1)
      << found.Dump();
}

TEST_F(LuaJitTest, SurvivesCodeAndStacksThatComeAndGo) {
  ExpectSameOutput(Script(R"(
    local function dive(n, ...) return n == 0 and error("x") or dive(n - 1, ...) + 1 end
    local sum = 0
    for round = 1, 1500 do
      local f = load("local x = 0 for i = 1, 300 do x = x + i % " .. round .. " end return x")
      sum = sum + coroutine.wrap(function() pcall(dive, round, 1) return f() end)()
      if round % 100 == 0 then jit.flush() collectgarbage() end
    end
    print(sum))"),
                   {"-F", "10000", "--max-depth", "2000"});
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Total("main chunk"), 0.7) << found.Dump();
}

TEST_F(LuaJitTest, FfiCallbacksStandUnderTheirCCaller) {
  const Findings found = Profile(Script(R"(
    local ffi = require "ffi"
    ffi.cdef "void qsort(void *, size_t, size_t, int (*)(void *, void *));"
    local function compare() spend(0.2, function() for _ = 1, 1e5 do end end) return 0 end
    ffi.C.qsort(ffi.new("int[2]"), 2, 4, compare))"));
  EXPECT_GT(found.Share([](const Findings::Row& row) {
    const auto call = std::ranges::find(row.names, "ffi call");
    const auto callback = std::ranges::find(row.names, "compare");
    return callback != row.names.end() && callback - call > 1;
  }),
            0.7)
      << found.Dump();
}

TEST_F(LuaJitTest, FindsEveryStateOfAHost) {
  const std::string burn =
      "local function burn() local x = 1 for i = 1, 3e7 do x = (x + i) % 7 end "
      "end ";
  const Findings found =
      Profile({"tests/runtime/luajit/host", burn + "call_back(burn)",
               burn + "coroutine.wrap(function() call_in_main(burn) end)()",
               "run_nested('" + burn + "burn()')"});
  SCOPED_TRACE(found.Dump());
  EXPECT_GT(found.Under({"RunInNewState", "main chunk", "call_back", "CallBack",
                         "burn"}),
            0.15);
  EXPECT_GT(found.Under({"main chunk", "coroutine.wrap", "anonymous",
                         "call_in_main", "CallInMain", "burn"}),
            0.15);
  EXPECT_GT(found.Under({"main chunk", "run_nested", "RunInNewState",
                         "main chunk", "burn"}),
            0.15);
}

TEST_F(LuaJitTest, AllocationModeSaysThatItsObjectsAreNotSeen) {
  for (const std::string mode : {"cpu", "alloc"}) {
    const Outcome run = Record({"luajit", "-e", "return {}"}, {"--mode", mode});
    EXPECT_EQ(Has(run.err, "hides its objects"), mode == "alloc") << run.err;
  }
}

TEST_F(LuaJitTest, WallModeShowsWhereItBlocks) {
  const Findings found = Profile(Script(R"(
    local function wait() io.popen("exec sleep 0.5"):read("*a") end
    wait())"),
                                 {"--mode", "wall"});
  EXPECT_GT(found.Under({"main chunk", "wait", "file:read"}), 0.15)
      << found.Dump();
}

TEST_F(LuaJitTest, LuacheckRunsWithUnchangedOutput) {
  ExpectSameOutput({"luajit", "/usr/bin/luacheck", "--no-config", "--std=min",
                    "/usr/share/lua/5.1/luacheck"});
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Total("main chunk"), 0.85) << found.Dump();
  EXPECT_GT(found.Total("parser.parse"), 0.05);
  EXPECT_LT(found.Total("[incomplete]") + found.Total("[unknown]"), 0.02);
}

TEST_F(LuaJitTest, AnUnknownLayoutGetsNativeFramesAndAMessage) {
  const Outcome run = Record({"tests/runtime/luajit/unknown_luajit"});
  EXPECT_EQ(run.out, "ran\n");
  EXPECT_TRUE(Has(run.err, "failed the check of its memory layout")) << run.err;
  EXPECT_GT(Findings::OfFile(output_).Total("main"), 0.5);
}

TEST_F(LuaJitTest, ASegmentRecordThatIsOverwrittenIsNotFollowed) {
  const Outcome run = Record({"tests/runtime/luajit/remapping_host", R"(
      local new = require "table.new"
      for _ = 1, 20 do
        local tables = {}
        for i = 1, 100 do tables[i] = new(14000 + i % 2 * 4000, 0) end
        tables = nil
        collectgarbage()
      end)"},
                             {"-F", "10000"});
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_GT(Findings::OfFile(output_).Total("main chunk"), 0.5);
}

}  // namespace
}  // namespace tickwell::testing
