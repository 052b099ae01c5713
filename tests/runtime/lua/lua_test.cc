#include <fmt/core.h>
#include <gtest/gtest.h>

#include <lua5.4/lua.hpp>
#include <thread>

#include "runtime/lua/source_names.h"
#include "tests/runtime/api/host.h"
#include "tickwell/tickwell_lua.h"

namespace tickwell::testing {
namespace {

TEST(LuaSourceNamesTest, FindsTheNameOnTheLine) {
  const std::pair<const char*, std::optional<std::string>> cases[] = {
      {"local function walk(t)", "walk"},
      {"function M.sub . run (a)", "M.sub.run"},
      {"function Account:deposit(n) -- function", "Account:deposit"},
      {"\xEF\xBB\xBFlocal f = function()", "f"},
      {"\tM.a.b=function(x) return 'function' end", "M.a.b"},
      {"  __index = function(t, k)", "__index"},
      {"parse.rules['if'] = function(state)", "parse.rules['if']"},
      {"  [404] = function()", "[404]"},
      {"table.sort(t, function(a, b)", ""},
      {"return function()", ""},
      {"if a == function() end then", std::nullopt},
      {"local a, b = function() end", std::nullopt},
      {"function a() end function b() end", std::nullopt},
      {"function()", std::nullopt},
      {"the file has changed", std::nullopt},
      {"x = \"function \\", std::nullopt}};
  for (const auto& [line, name] : cases) {
    for (const std::string ending : {"\n", "\r\n", "\r", "\n\r"}) {
      const std::string text =
          fmt::format("first{0}{0}{1}{0}last", ending, line);
      EXPECT_EQ(lua::NameFromSource(text, 3), name) << line;
    }
  }
  EXPECT_EQ(lua::NameFromSource("function f()", 2), std::nullopt);
}

class LuaHostTest : public ::testing::Test {
 protected:
  LuaHostTest() {
    luaL_openlibs(state_);
    lua_register(state_, "sample", [](lua_State*) {
      tw_sample(nullptr, 1);
      tw_drain();
      return 0;
    });
    EXPECT_EQ(tw_lua_attach(state_), TW_OK) << tw_lua_last_error();
  }
  ~LuaHostTest() override { lua_close(state_); }

  // The chunk's name hides its text, as if there were no source.
  void Run(std::string_view script) {
    ASSERT_EQ(luaL_loadbuffer(state_, script.data(), script.size(), "=test") ||
                  lua_pcall(state_, 0, 0, 0),
              LUA_OK)
        << lua_tostring(state_, -1);
  }

  lua_State* state_ = luaL_newstate();
  tw::Profile profile_ = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
};

TEST_F(LuaHostTest, NamesFunctionsFromBytecodeAfterTailCallsAndPcall) {
  Run(R"(
    local function by_local() sample() end
    function by_global() sample() end
    local M = {inner = {}, by_field = function() sample() end}
    function M.inner.deep() sample() end
    function M:method() sample() end
    local later
    later = function() sample() end
    local a, b = function() sample() end, function() sample() end
    local function tail(f) return f() end
    for _, f in ipairs{by_local, by_global, M.by_field, M.inner.deep, M.method,
                       later, a, b, function() sample() end} do
      pcall(tail, f)
    end)");
  const Findings found = Finish(profile_);
  for (const char* name : {"by_local", "by_global", "by_field", "M.inner.deep",
                           "M:method", "later", "a", "b", "anonymous"}) {
    EXPECT_DOUBLE_EQ(found.Under({"main chunk", "pcall", name, "sample"}),
                     1.0 / 9)
        << name << "\n"
        << found.Dump();
  }
}

TEST_F(LuaHostTest, NamesFunctionsFromModulesOnceTheirChunkIsGone) {
  Run(R"(
    local function hidden() sample() end
    package.loaded.shapes = {Box = {area = function() hidden() end}})");
  Run("collectgarbage() pcall(require('shapes').Box.area)");
  const Findings found = Finish(profile_);
  EXPECT_EQ(found.Under({"shapes.Box.area", "hidden"}), 1) << found.Dump();
}

TEST_F(LuaHostTest, KeepsApartChunksThatReuseAnAddress) {
  Run(R"(
    for i = 10, 59 do
      load("local function f" .. i .. "() sample() end f" .. i .. "{} ")()
      collectgarbage()
    end)");
  const Findings found = Finish(profile_);
  for (int i = 10; i < 60; ++i) {
    EXPECT_DOUBLE_EQ(found.Total("f" + std::to_string(i)), 1.0 / 50) << i;
  }
}

TEST_F(LuaHostTest, GivesTheLineOfEachCallInALongFunction) {
  std::string script = "local x = 0\n";
  for (int line = 2; line < 900; ++line) {
    script += line % 100 == 0            ? "sample()\n"
              : line > 640 && line < 800 ? "\n"
                                         : "x = x + 1\n";
  }
  Run(script);
  const Findings found = Finish(profile_);
  std::vector<uint32_t> lines;
  for (const Frame& frame : found.profile().frames) {
    if (frame.line != 0) lines.push_back(frame.line);
  }
  EXPECT_EQ(lines,
            (std::vector<uint32_t>{100, 200, 300, 400, 500, 600, 700, 800}));
}

TEST_F(LuaHostTest, ShowsNestedCoroutinesUnderTheirResumers) {
  Run(R"(
    local function inner() coroutine.status(Outer) sample() end
    local function outer() coroutine.wrap(inner)() end
    Outer = coroutine.create(outer)
    assert(coroutine.resume(Outer)))");
  const Findings found = Finish(profile_);
  EXPECT_EQ(found.Under({"main chunk", "coroutine.resume", "outer",
                         "coroutine.wrap", "inner", "sample"}),
            1)
      << found.Dump();
}

TEST_F(LuaHostTest, ShowsACoroutineThatTheHostResumes) {
  Run("function task() coroutine.yield() sample() end");
  lua_State* coroutine = lua_newthread(state_);
  lua_getglobal(coroutine, "task");
  int results = 0;
  EXPECT_EQ(tw_lua_resume(coroutine, state_, 0, &results), LUA_YIELD);
  tw_sample(nullptr, 1);
  EXPECT_EQ(tw_lua_resume(coroutine, state_, 0, &results), LUA_OK);
  EXPECT_EQ(Finish(profile_).Under({"task", "sample"}), 0.5);
}

TEST_F(LuaHostTest, FollowsAStateToAnotherThread) {
  std::thread([this] {
    tw_thread_set_name("second");
    ASSERT_EQ(tw_lua_attach(state_), TW_OK);
    Run("local function there() sample() end there()");
  }).join();
  const Findings found = Finish(profile_);
  EXPECT_EQ(found.Total("there"), 1) << found.Dump();
  EXPECT_EQ(found.InThread("second"), 1);
  EXPECT_EQ(tw_lua_attach(nullptr), TW_INVALID_ARGUMENT);
}

TEST_F(LuaHostTest, CutsADeepRecursionAtItsRoot) {
  Run("local function down(n) if n == 0 then sample() else down(n - 1) end end "
      "down(5000)");
  const Findings found = Finish(profile_);
  EXPECT_EQ(found.rows().at(0).names.front(), "[truncated]");
  EXPECT_EQ(found.Under({"down", "sample"}), 1);
  EXPECT_EQ(found.Count("truncated"), 1U);
}

}  // namespace
}  // namespace tickwell::testing
