// For tests that look into a process, as an ordinary user.

#pragma once

#include <unistd.h>

#include <filesystem>

#include "tests/e2e/recording.h"
#include "tests/support/run_in.h"

namespace tickwell::testing {

class LookingTest : public RecordingTest {
 protected:
  // Another user cannot reach the runfiles.
  void SetUp() override {
    static const bool has_perf =
        Has(RunTickwell({"doctor"}).out, "rings can be locked");
    if (!has_perf) GTEST_SKIP() << "it needs perf";
    namespace fs = std::filesystem;
    fs::permissions(scratch_.folder(), fs::perms::all);
    for (const auto& [path, folder] :
         {std::pair("profiler/cli/tickwell", "bin"),
          {"tests/outside/target", ""},
          {"tests/outside/without_perf", ""},
          {"runtime/libtickwell.so", "lib"},
          {"runtime/libtickwell_cpython.so", "lib"},
          {"runtime/libtickwell_heap.so", "lib"},
          {"runtime/libtickwell_locks.so", "lib"},
          {"runtime/libtickwell_lua.so", "lib"},
          {"runtime/libtickwell_luajit.so", "lib"},
          {"runtime/libtickwell_preload.so", "lib"},
          {"tests/outside/programs", ""}}) {
      fs::create_directory(scratch_.Path(folder));
      fs::copy(path, scratch_.Path(folder));
    }
  }

  // The script starts in the scratch folder, and has the programs in its PATH.
  // `start COMMAND` returns once that is ready, with its id in $P.
  Outcome Shell(const std::string& script, bool keeps_root = false) {
    constexpr char kPrelude[] = R"(
      PATH=$PWD:$PWD/bin:$PATH
      start() {
        mkfifo lines
        "$@" >lines & P=$!
        trap 'kill -9 $P 2>/dev/null' EXIT
        disown
        exec 9<lines
        read -ru 9
      }
    )";
    Words command = {"timeout", "-sKILL", "100",
                     "bash",    "-c",     kPrelude + script};
    if (geteuid() == 0 && !keeps_root) {
      command.insert(command.begin(), {"setpriv", "--reuid=65534",
                                       "--regid=65534", "--clear-groups"});
    }
    return RunProgram(command, {.directory = scratch_.folder(),
                                .environment = {"TMPDIR=" + scratch_.folder(),
                                                "HOME=" + scratch_.folder()}});
  }

  // Of a script that writes out.tw.
  Findings Found(const std::string& script, bool keeps_root = false) {
    const Outcome outcome = Shell(script, keeps_root);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    messages_ = outcome.err;
    return Findings::OfFile(output_);
  }

  Findings Attach(const std::string& command,
                  const std::string& flags = "--duration 2") {
    return Found("start " + command + "; tickwell record -o out.tw -p $P " +
                 flags);
  }

  // Of the time in the three, which must be all that could be placed.
  void ExpectKnownShares(const Findings& found, const std::string& prefix = "",
                         double slack = 0.02) {
    const double all = found.Total(prefix + "half") +
                       found.Total(prefix + "third") +
                       found.Total(prefix + "fifth");
    EXPECT_GT(all, 0.7) << messages_ << found.Dump();
    EXPECT_GT(all + found.Total("[inexact]") + found.Total("[system time]"),
              0.95)
        << found.Dump();
    EXPECT_NEAR(found.Total(prefix + "half") / all, 0.5, slack);
    EXPECT_NEAR(found.Total(prefix + "third") / all, 0.3, slack);
    EXPECT_NEAR(found.Total(prefix + "fifth") / all, 0.2, slack);
  }

  std::string messages_;
};

}  // namespace tickwell::testing
