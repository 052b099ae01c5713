// The package's command, Lua module and headers, as a user meets them.

#include "profiler/base/files.h"
#include "tests/package/unpacked.h"
#include "tests/support/findings.h"

namespace tickwell::testing {
namespace {

using Words = std::vector<std::string>;

class UsageTest : public PackageTest {
 protected:
  Words Lua(std::string_view script) {
    return {"lua5.4", scratch_.Write("app.lua", script)};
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
};

constexpr char kBusyLua[] = R"(
  local function busy(seconds)
    local stop = os.clock() + seconds
    while os.clock() < stop do for _ = 1, 1e5 do end end
  end
)";

TEST_F(UsageTest, RecordsAndReports) {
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

TEST_F(UsageTest, TheLuaModuleStartsStopsAndSaves) {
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

TEST_F(UsageTest, TheLuaModuleExplainsMisuse) {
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

TEST_F(UsageTest, AnotherVersionOfLuaIsToldWhyTheModuleRefusesIt) {
  const Outcome run =
      RunProgram({"lua5.1", "-l", "tickwell"},
                 {.environment = {"LUA_CPATH=" + root_ + "/lib/lua/5.4/?.so"}});
  if (run.exit_code == 127) GTEST_SKIP() << "lua5.1 is not installed";
  EXPECT_TRUE(Has(run.err, "is not supported")) << run.err;
}

TEST_F(UsageTest, TheHeadersCompileAsCAndAgreeOnTheVersion) {
  const Outcome built = BuildHost(R"(
    #include <stdio.h>
    #include <tickwell/tickwell_lua.h>
    int main(void) { return puts(tw_version()) < 0; })");
  ASSERT_EQ(built.exit_code, 0) << built.err;
  EXPECT_EQ("tickwell " + RunProgram({scratch_.Path("host")}).out,
            RunProgram({root_ + "/bin/tickwell", "--version"}).out);
}

TEST_F(UsageTest, TheManPageHasEveryOptionThatHelpLists) {
  EXPECT_EQ(Output(R"sh(
    MANWIDTH=200 man --warnings -M "$ROOT/share/man" tickwell 2>&1 >page
    for command in record report convert diff view hash; do
      sed -n "/^   $command$/,/^   [a-z]/p" page >section
      "$ROOT/bin/tickwell" $command --help | grep -oP '^  (-.,)?\K--[a-z-]+' |
        while read -r flag; do grep -qe "$flag" section || echo $flag; done
    done | sort -u)sh"),
            "--help\n");
  EXPECT_TRUE(
      Has(Output("cat page"), "tickwell diff [OPTION...] [BEFORE] [AFTER]"));
}

TEST_F(UsageTest, BashCompletesCommandsOptionsAndChoices) {
  EXPECT_EQ(Output(R"sh(
    set +e
    . "$ROOT/share/bash-completion/completions/tickwell"
    try() {
      COMP_WORDS=(tickwell "$@") COMP_CWORD=$#
      _tickwell tickwell "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
      echo "${COMPREPLY[*]}"
    }
    try rep
    try record --eng
    try record --engine t
    try convert a.tw --to f
    try report a.)sh"),
            "report\n--engine\ntimer\nfolded firefox\n\n");
}

TEST_F(UsageTest, ZshCompletesCommandsOptionsAndChoices) {
  if (!IsInstalled("zsh")) {
    GTEST_SKIP() << "zsh is not installed";
  }
  // Completion runs only in a line editor, so this types into one.
  scratch_.Write(".zshrc", R"sh(
    fpath=("$ROOT/share/zsh/site-functions" $fpath)
    autoload compinit && compinit -uD
    tickwell() { print -r -- "$*" >>typed; })sh");
  EXPECT_EQ(Output(R"sh(
    printf 'tickwell recor\t--eng\tt\t\ntickwell conv\t--to fo\t\nexit\n' |
      ZDOTDIR=$PWD timeout 60 script -qec 'zsh -di' /dev/null >screen
    cat typed)sh"),
            "record --engine timer\nconvert --to folded\n");
}

TEST_F(UsageTest, HasItsLicence) {
  EXPECT_TRUE(Has(Output(R"(cat "$ROOT/share/doc/tickwell/LICENSE")"),
                  "The Tickwell authors"));
}

}  // namespace
}  // namespace tickwell::testing
