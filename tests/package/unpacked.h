// The tarball, unpacked somewhere awkward.

#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tests/support/process.h"
#include "tests/support/text.h"

namespace tickwell::testing {

class PackageTest : public ::testing::Test {
 protected:
  // Runs in a scratch folder, where $ROOT is the package and $TESTS is the
  // folder of this file.
  Outcome Shell(const std::string& script) const {
    return RunProgram(
        {"bash", "-euo", "pipefail", "-c", script},
        {.directory = scratch_.folder(),
         .environment = {"ROOT=" + root_,
                         "TESTS=" + AbsolutePath("tests/package"),
                         "PKG_CONFIG_PATH=" + root_ + "/lib/pkgconfig"}});
  }

  // What a script that must succeed prints.
  std::string Output(const std::string& script) const {
    const Outcome outcome = Shell(script);
    EXPECT_EQ(outcome.exit_code, 0) << script << outcome.out << outcome.err;
    return outcome.out;
  }

  const Scratch scratch_;
  const std::string output_ = scratch_.Path("out.tw");
  const std::string root_ = UnpackOnce();

 private:
  static std::string UnpackOnce() {
    static const Scratch shared;
    static const Outcome unpacked =
        RunProgram({"tar", "-xf", "tickwell.tar.gz", "-C", shared.folder(),
                    "--one-top-level=with space"});
    EXPECT_EQ(unpacked.exit_code, 0) << unpacked.err;
    return shared.Path("with space");
  }
};

}  // namespace tickwell::testing
