// The tarball, unpacked somewhere awkward.

#include <sys/stat.h>

#include "profiler/base/files.h"
#include "tests/e2e/recording.h"

namespace tickwell::testing {
namespace {

class PackageTest : public RecordingTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(mkdir(root_.c_str(), 0755), 0);
    ASSERT_EQ(
        RunProgram({"tar", "-xf", "tickwell.tar.gz", "-C", root_}).exit_code,
        0);
  }

  Outcome RunWithModule(std::string_view script) {
    return RunProgram(Lua(script), {.directory = scratch_.folder(),
                                    .environment = {"LUA_CPATH=" + root_ +
                                                    "/lib/lua/5.4/?.so"}});
  }

  Outcome BuildHost(std::string_view source) {
    return RunProgram({"cc", "-std=c99", "-pedantic", "-Wall", "-Werror",
                       scratch_.Write("host.c", source), "-o",
                       scratch_.Path("host"), "-I", root_ + "/include", "-L",
                       root_ + "/lib", "-ltickwell",
                       "-Wl,-rpath," + root_ + "/lib"});
  }

  const std::string root_ = scratch_.Path("with space");
};

constexpr char kBusyLua[] = R"(
  local function busy(seconds)
    local stop = os.clock() + seconds
    while os.clock() < stop do for _ = 1, 1e5 do end end
  end
)";

TEST_F(PackageTest, RecordsAndReports) {
  const std::string tickwell = root_ + "/bin/tickwell";
  const Words lua = Lua(kBusyLua + std::string("busy(0.2)"));
  const Outcome run =
      RunProgram({tickwell, "record", "-o", output_, lua[0], lua[1]});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(Has(RunProgram({tickwell, "report", output_}).out,
                  "busy (" + lua[1] + ":2)"));
  EXPECT_TRUE(Has(
      RunProgram({tickwell, "convert", output_, "--to", "folded", "-o", "-"})
          .out,
      ";main chunk (" + lua[1] + ":1);busy (" + lua[1] + ":2) "));
}

TEST_F(PackageTest, TheLuaModuleStartsStopsAndSaves) {
  const Outcome run = RunWithModule(kBusyLua + std::string(R"(
    local tickwell = require "tickwell"
    local function before() busy(0.1) end
    local function during() busy(0.1) end
    before()
    assert(tickwell.start{hz = 200})
    tickwell.start{name = "other", timeline = false}
    during()
    tickwell.stop()
    before()
    tickwell.save("out.tw")
    tickwell.save("other.tw", {name = "other"}))"));
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Under({"during", "busy"}), 0.7);
  EXPECT_EQ(found.Total("before"), 0);
  EXPECT_GT(Findings::OfFile(scratch_.Path("other.tw")).Total("before"), 0.2);
}

TEST_F(PackageTest, TheLuaModuleExplainsMisuse) {
  const Outcome run = RunWithModule(R"(
    local tickwell = require "tickwell"
    local function try(...) print((select(2, pcall(...)))) end
    try(tickwell.stop)
    try(tickwell.start, {rate = 5})
    try(tickwell.start, {hz = -1})
    try(tickwell.start, {mode = "idle"})
    tickwell.start()
    try(tickwell.start)
    try(tickwell.save, "no/a.tw"))");
  EXPECT_EQ(
      run.out,
      "no profile was started\nunknown option 'rate'\n"
      "option 'hz' must be a positive whole number\nunknown mode 'idle'\n"
      "the profile is already running\n"
      "tw_profile_save: cannot write no/a.tw: No such file or directory\n");
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

TEST_F(PackageTest, AnotherVersionOfLuaIsToldWhyTheModuleRefusesIt) {
  const Outcome run =
      RunProgram({"lua5.1", "-l", "tickwell"},
                 {.environment = {"LUA_CPATH=" + root_ + "/lib/lua/5.4/?.so"}});
  if (run.exit_code == 127) GTEST_SKIP() << "lua5.1 is not installed";
  EXPECT_TRUE(Has(run.err, "is not supported")) << run.err;
}

TEST_F(PackageTest, TheEmbeddingGuidesExampleProfilesItself) {
  const std::string guide = ReadFile("docs/embedding.md").value();
  const size_t start = guide.find("```c\n") + 5;
  const Outcome built =
      BuildHost(guide.substr(start, guide.find("```", start) - start));
  ASSERT_EQ(built.exit_code, 0) << built.err;
  RunProgram({scratch_.Path("host")}, {.directory = scratch_.folder()});
  EXPECT_GT(Findings::OfFile(scratch_.Path("profile.tw")).Self("work"), 0.8);
}

TEST_F(PackageTest, TheHeadersCompileAsCAndTheLibraryExportsOnlyItsOwnNames) {
  const Outcome built = BuildHost(R"(
    #include <stdio.h>
    #include <tickwell/tickwell_lua.h>
    int main(void) { return puts(tw_version()) < 0; })");
  ASSERT_EQ(built.exit_code, 0) << built.err;
  EXPECT_EQ("tickwell " + RunProgram({scratch_.Path("host")}).out,
            RunTickwell({"--version"}).out);
  const Outcome exported = RunProgram(
      {"sh", "-c", "nm -D --defined-only -j \"$0\" | cut -c1-3 | sort -u",
       root_ + "/lib/libtickwell.so"});
  EXPECT_EQ(exported.out, "tw_\n");
}

}  // namespace
}  // namespace tickwell::testing
