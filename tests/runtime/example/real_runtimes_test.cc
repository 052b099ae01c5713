// Duktape and libtcc with the examples' glue, linked statically, and with no
// `tickwell` to be found.

#include <gtest/gtest.h>

#include <algorithm>

#include "profiler/base/files.h"
#include "tests/support/findings.h"
#include "tests/support/process.h"
#include "tests/support/text.h"

namespace tickwell::testing {
namespace {

class RealRuntimesTest : public ::testing::Test {
 protected:
  void Run(const char* program, std::vector<std::string> words) {
    words.insert(words.begin(), AbsolutePath(program));
    const Outcome outcome = RunProgram(
        words, {.directory = scratch_.folder(), .environment = {"PATH="}});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    report_ = outcome.out;
  }

  void Duk(std::string_view script,
           std::vector<std::string> flags = {"--prof"}) {
    scratch_.Write("app.js", script);
    flags.emplace_back("app.js");
    Run("runtime/example/duktape/duk", flags);
  }

  // The total percentage in the first row of functions or lines with this text.
  double Total(const std::string& text) const {
    const size_t at = report_.find(text, report_.find("\nFunctions\n"));
    if (at == std::string::npos) return 0;
    constexpr size_t kSelfColumns = 19;
    return std::stod(report_.substr(report_.rfind('\n', at) + kSelfColumns));
  }

  const Scratch scratch_;
  std::string report_;
};

TEST_F(RealRuntimesTest, DuktapesSharesAreTheKnownOnes) {
  Duk(ReadFile("tests/runtime/example/known_shares.js").value());
  SCOPED_TRACE(report_);
  EXPECT_NEAR(Total("light (app.js:"), 20, 2);
  EXPECT_NEAR(Total("heavy (app.js:"), 40, 2);
  EXPECT_NEAR(Total("inCoroutine (app.js:"), 40, 2);
  EXPECT_NEAR(Total("app.js:3  spin"), 40, 2);
  // It has no self time, so it may not be among the report's top rows.
  EXPECT_GT(Findings::OfFile(scratch_.Path("profile.tw"))
                .Under({"global", "duk_bi_array_prototype_iter_shared"}),
            0.97);
  // It is on every stack, and stays unfolded in about one sample of thousands.
  EXPECT_LT(Total("duk_js_execute_bytecode"), 0.5);
  EXPECT_FALSE(Has(report_, "stray_stack_addresses"));
  EXPECT_TRUE(
      ReadFile(scratch_.Path("profile.html"))->starts_with("<!doctype html>"));
}

TEST_F(RealRuntimesTest,
       DuktapeShowsGcTheCompilerAndFunctionsMadeBeforeTheProfile) {
  Duk(R"js(
    function during(ms, work) { for (var end = Date.now() + ms; Date.now() < end; ) work(); }
    var kept = [], source = new Array(300).join("x = 1 + y * 2;");
    for (var i = 0; i < 20000; i++) kept.push({});
    startProfile();
    during(300, function collect() { Duktape.gc(); });
    during(300, function compile() { new Function(source); });)js",
      {});
  SCOPED_TRACE(report_);
  EXPECT_GT(Total("during (app.js:2)"), 95);
  EXPECT_GT(Total("(garbage collector)"), 30);
  EXPECT_GT(Total("(compiler)"), 30);
  EXPECT_FALSE(Has(report_, "[unknown]"));
}

TEST_F(RealRuntimesTest, DuktapesFreedFunctionsAndExceptionsLeaveNoWrongName) {
  Duk(R"js(
    function named(name, ms) {
      var body = "{ for (var end = Date.now() + " + ms + "; Date.now() < end; ); throw 1; }";
      try { eval("(function " + name + "() " + body + ")")(); } catch (error) {}
      Duktape.gc();
    }
    for (var i = 0; i < 10; i++) named("brief", 10), named("longer", 40);)js");
  EXPECT_NEAR(Total("brief ("), 20, 8) << report_;
  EXPECT_NEAR(Total("longer ("), 80, 8) << report_;
}

TEST_F(RealRuntimesTest, DuktapesGlueIsShort) {
  std::string glue;
  for (const std::string name : {"profiling.c", "profiling.h", "hooks.sed"}) {
    glue += ReadFile("runtime/example/duktape/" + name).value();
  }
  EXPECT_LE(std::ranges::count(glue, '\n'), 150);
}

TEST_F(RealRuntimesTest, CodeFromLibtccIsNamedAndUnwound) {
  scratch_.Write("app.c", R"c(
    long clock(void);
    void spin(long us) { for (long end = clock() + us; clock() < end;) for (int i = 0; i < 50000; ++i); }
    void light(void) { spin(1000000); }
    void heavy(void) { spin(3000000); }
    int main(void) { light(); heavy(); return 0; })c");
  Run("runtime/example/tcc/run_c", {"app.c"});
  SCOPED_TRACE(report_);
  EXPECT_NEAR(Total("light (app.c"), 25, 2);
  EXPECT_NEAR(Total("heavy (app.c"), 75, 2);
  EXPECT_GT(Total("_start"), 98);
}

}  // namespace
}  // namespace tickwell::testing
