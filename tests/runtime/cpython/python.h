// Runs the interpreter that $PYTHON names, or else Debian's.

#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/findings.h"
#include "tests/support/process.h"
#include "tests/support/text.h"

namespace tickwell::testing {

class PythonTest : public ::testing::Test {
 protected:
  using Arguments = std::vector<std::string>;

  PythonTest() {
    std::filesystem::create_symlink(
        AbsolutePath("runtime/libtickwell_cpython.so"),
        scratch_.Path("tickwell.so"));
    std::filesystem::create_symlink(Program("native.so"),
                                    scratch_.Path("native.so"));
  }

  static std::string Interpreter() {
    const char* chosen = getenv("PYTHON");
    return chosen != nullptr ? chosen : "/usr/bin/python3";
  }
  static std::string Program(const std::string& name) {
    return AbsolutePath("tests/runtime/cpython/" + name);
  }

  // In the scratch folder, which has the module and native.so.
  Outcome Python(Arguments arguments, const Arguments& wrapper = {}) const {
    arguments.insert(arguments.begin(), Interpreter());
    arguments.insert(arguments.begin(), wrapper.begin(), wrapper.end());
    return RunProgram(
        arguments,
        {.directory = scratch_.folder(),
         .environment = {
             "PYTHONDONTWRITEBYTECODE=1",
             "PYTHONPATH=" + scratch_.folder() + ":" + Program("programs"),
             "LD_LIBRARY_PATH=" + AbsolutePath("runtime")}});
  }

  static Arguments Recorder(const std::string& option = "--mode=cpu") {
    return {AbsolutePath("profiler/cli/tickwell"), "record", option, "--"};
  }

  // Expects a quiet success, and reads the profile.tw that it has left.
  Findings Found(const Outcome& outcome) const {
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_FALSE(Has(outcome.err, "Warning:")) << outcome.err;
    return Findings::OfFile(scratch_.Path("profile.tw"));
  }

  Outcome Script(const std::string& text, const Arguments& wrapper = {}) const {
    return Python({scratch_.Write("app.py", text)}, wrapper);
  }

  // The program prints the true share of each of its functions.
  void ExpectKnownShares(const std::string& engine, double seconds,
                         double margin) const {
    const Outcome run =
        Python({Program("programs/known_shares.py"), std::to_string(seconds)},
               Recorder("--engine=" + engine));
    if (Has(run.err, "not available")) GTEST_SKIP() << run.err;
    const Findings found = Found(run);
    const double all = found.Total("measured");
    std::istringstream truth(run.out);
    std::string name;
    int count = 0;
    for (double total = 0, self = 0; truth >> name >> total >> self; ++count) {
      printf("%-12s total %4.1f of %4.1f, self %4.1f of %4.1f\n", name.c_str(),
             100 * found.Total(name) / all, 100 * total,
             100 * found.Self(name) / all, 100 * self);
      EXPECT_NEAR(found.Total(name) / all, total, margin) << name;
      EXPECT_NEAR(found.Self(name) / all, self, margin) << name;
    }
    EXPECT_EQ(count, 7);
  }

  const Scratch scratch_;
};

// For tests that import the module, which a free-threaded build must refuse.
class PythonModuleTest : public PythonTest {
 protected:
  void SetUp() override {
    const Outcome build = Script(
        "import sysconfig; print(sysconfig.get_config_var('Py_GIL_DISABLED'))");
    if (build.out != "1\n") return;
    const Outcome refusal = Script("import tickwell");
    ASSERT_TRUE(Has(refusal.err, "needs a build with the GIL")) << refusal.err;
    GTEST_SKIP() << "this Python is free-threaded";
  }
};

}  // namespace tickwell::testing
