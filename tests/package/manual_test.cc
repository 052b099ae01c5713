// Runs the manual's examples of code, against the package.

#include "tests/support/manual.h"

#include <fmt/core.h>

#include <csignal>

#include "profiler/base/files.h"
#include "tests/package/unpacked.h"
#include "tests/support/findings.h"

namespace tickwell::testing {
namespace {

class ManualTest : public PackageTest {
 protected:
  static std::string Example(const char* page, const char* language) {
    return ExamplesIn(fmt::format("docs/{}.md", page), language).at(0);
  }

  void Compile(const std::string& source, const char* libraries = "") {
    scratch_.Write("host.c", source);
    Output(fmt::format(R"sh(
      cc -std=c99 -pedantic -Wall -Werror host.c -I "$ROOT/include" \
        -L "$ROOT/lib" "-Wl,-rpath,$ROOT/lib" {} -ltickwell)sh",
                       libraries));
  }

  // Makes a program of a page's statements, and of those around them.
  void CompileBetween(const char* before, const char* page, const char* after,
                      const char* libraries = "") {
    Compile(fmt::format(R"(
      #include <stdio.h>
      #include <stdlib.h>
      #include <tickwell/crash.h>
      #include <tickwell/tickwell_lua.h>
      {}
{}
{})",
                        before, Example(page, "c"), after),
            libraries);
  }

  Findings Recorded(const char* flags = "", size_t column = 0) {
    Output(fmt::format(R"("$ROOT/bin/tickwell" record -o out.tw {} ./a.out)",
                       flags));
    return Findings::OfFile(output_, column);
  }

  Findings SavedByExample() {
    return Findings::OfFile(scratch_.Path("profile.tw"));
  }
};

TEST_F(ManualTest, Embedding) {
  Compile(Example("embedding", "c"));
  Output("./a.out");
  EXPECT_GT(SavedByExample().Self("work"), 0.8);
}

TEST_F(ManualTest, TheWalkerIsDuktapes) {
  const std::string walker = ExamplesIn("docs/embedding.md", "c").at(2);
  EXPECT_TRUE(Has(walker, "tw_walk_frame"));
  EXPECT_TRUE(
      Has(ReadFile("runtime/example/duktape/profiling.c").value(), walker));
}

TEST_F(ManualTest, Allocations) {
  CompileBetween(R"(
      #define allocate malloc
      int main(void) {
        const size_t bytes = 1000000;
        void* to = (void*)4096;)",
                 "allocations", "}");
  EXPECT_EQ(Recorded("--mode alloc").weight(), 1e6);
  EXPECT_EQ(Recorded("--mode alloc", /*column=*/1).weight(), 0);
}

TEST_F(ManualTest, Locks) {
  CompileBetween(R"(
      typedef int Lock;
      #define try_take(it) 0
      #define take(it) for (volatile int i = 0; i < 1000000; ++i) {}
      #define give_back(it))",
                 "waiting",
                 "int main(void) { Lock it = 0; lock(&it); unlock(&it); }");
  EXPECT_EQ(Recorded("--mode lock").Under({"lock", "[lock]"}), 1);
}

TEST_F(ManualTest, TheReadmesRuntimeAndTable) {
  scratch_.Write("host.c", fmt::format(R"(
      #include <tickwell/tickwell.h>
      static void interpret(void) {{ for (volatile int i = 0; i < 200000000; ++i) {{}} }}
      int main(void) {{ {} }})",
                                       ExamplesIn("README.md", "c").at(0)));
  scratch_.Write("table.cc", fmt::format(R"(
      #include <string>
      #include <tickwell/hashtable/flat_map.h>
      int main() {{ {} }})",
                                         ExamplesIn("README.md", "cpp").at(0)));
  const std::string printed = Output(R"sh(
      cc host.c -I "$ROOT/include" -L "$ROOT/lib" "-Wl,-rpath,$ROOT/lib" -ltickwell && ./a.out
      c++ -std=c++20 table.cc -I "$ROOT/include" && TICKWELL_STATS=1 ./a.out 2>&1)sh");
  EXPECT_TRUE(Has(printed, "fib (app.js:3)") && Has(printed, "symbols"))
      << printed;
}

TEST_F(ManualTest, Markers) {
  CompileBetween(R"(
      static void collect(void) {}
      int main(void) {
        const char* function_name = "f";)",
                 "labels", "}");
  const Findings found = Recorded();
  const std::vector<Marker>& markers = found.profile().threads.at(0).markers;
  ASSERT_EQ(markers.size(), 2);
  EXPECT_TRUE(markers[0].end_ns);
  EXPECT_FALSE(markers[1].end_ns);
}

TEST_F(ManualTest, CrashReports) {
  CompileBetween("int main(void) {", "crash-reports", "abort(); }");
  const Outcome crash = Shell("ulimit -c 0; exec ./a.out");
  EXPECT_EQ(crash.exit_code, 128 + SIGABRT);
  EXPECT_TRUE(Has(crash.err, " main (")) << crash.err;
}

TEST_F(ManualTest, LuaInAProgram) {
  CompileBetween(R"(
      #include <lua5.4/lauxlib.h>
      int main(void) {
        lua_State* L = luaL_newstate();)",
                 "lua", R"c(
        return luaL_dostring(L, "function work() for _ = 1, 5e7 do end end work()");
      })c",
                 "-ltickwell_lua -llua5.4");
  EXPECT_GT(Recorded().Total("work"), 0.5);
}

TEST_F(ManualTest, LuaModule) {
  scratch_.Write("app.lua", "function work() for _ = 1, 5e7 do end end\n" +
                                Example("lua", "lua"));
  Output(R"(LUA_CPATH="$ROOT/lib/lua/5.4/?.so" lua5.4 app.lua)");
  EXPECT_GT(SavedByExample().Total("work"), 0.5);
}

TEST_F(ManualTest, PythonModule) {
  scratch_.Write("app.py", "def work(): sum(range(10**7))\n" +
                               Example("python", "python"));
  Output(R"(PYTHONPATH="$ROOT/lib/python" /usr/bin/python3 app.py)");
  EXPECT_GT(SavedByExample().Total("work"), 0.5);
  EXPECT_GT(SavedByExample().Labelled("tenant=acme"), 0.5);
}

}  // namespace
}  // namespace tickwell::testing
