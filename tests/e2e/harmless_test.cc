// `tickwell record` changes nothing for the programs that it runs.

#include "tests/e2e/hard_hosts.h"

namespace tickwell::testing {
namespace {

using HarmlessTest = HardHostTest;

TEST_F(HarmlessTest, TheHostGetsNoThreadDescriptorOrGlobalLibrary) {
  const std::string plain = RunProgram({host_, "inventory"}).out;
  EXPECT_TRUE(plain.starts_with("1 threads")) << plain;
  for (const Words& flags : std::vector<Words>{{},
                                               {"--mode", "alloc"},
                                               {"--rotate", "0.1"},
                                               {"--duration", "9"},
                                               {"--toggle-signal", "USR2"},
                                               {"--crash-report"}}) {
    const std::string recorded = Record({host_, "inventory"}, flags).out;
    // mimalloc, which some of these open, needs libm.
    EXPECT_EQ(recorded.substr(0, recorded.find(", libm")),
              plain.substr(0, plain.find(", libm")));
  }
  EXPECT_EQ(Record({host_, "inventory"}).out, plain);
}

TEST_F(HarmlessTest, OurAdaptersNeedNoThread) {
  const std::string count = "grep Threads /proc/$PPID/status";
  for (const Words& command :
       std::vector<Words>{{"lua5.4", "-e", "os.execute('" + count + "')"},
                          {"luajit", "-e", "os.execute('" + count + "')"},
                          {"/usr/bin/python3", "-c",
                           "import os; os.system('" + count + "')"}}) {
    EXPECT_EQ(Record(command).out, "Threads:\t1\n") << command[0];
  }
}

TEST_F(HarmlessTest, ThePreloadedFilesNeedNothing) {
  for (const std::string name : {"preload", "heap", "locks"}) {
    const std::string file =
        AbsolutePath("runtime/libtickwell_" + name + ".so");
    EXPECT_FALSE(Has(RunProgram({"readelf", "-d", file}).out, "NEEDED"));
    const std::string imports = RunProgram({"nm", "-Du", file}).out;
    EXPECT_TRUE(Has(imports, " w dlsym\n"));
    EXPECT_FALSE(Has(imports, " U ")) << imports;
  }
}

TEST_F(HarmlessTest, NoTickReachesAWaitForSignalsOrEndsOne) {
  const Outcome run = Record({host_, "waits"});
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

TEST_F(HarmlessTest, AHostKeepsItsOwnSigurgAndIsStillSampled) {
  EXPECT_GT(Ms(Profile({host_, "own-urgent-signal"}), "work"), 220);
}

TEST_F(HarmlessTest, ATinyAlternateStackIsNotUsed) {
  EXPECT_GT(Ms(Profile({host_, "small-alternate-stack"}), "work"), 150);
}

TEST_F(HarmlessTest, SamplingEndsBeforeADeadlyFilterAndSaysSo) {
  // With perf, it would go on from outside.
  const Words timer = {"--engine", "timer"};
  EXPECT_GT(Ms(Profile({host_, "deadly-filter"}), "work"), 60);
  for (const Words& command : {Words{host_, "deadly-filter"},
                               Words{host_, "deadly-filter", "by-prctl"}}) {
    const Findings found = Profile(command, timer);
    EXPECT_NEAR(Ms(found, "work"), 100, 40);
    EXPECT_TRUE(found.Warns(
        "hard_host was not sampled, because it is under a seccomp filter"));
  }
  EXPECT_TRUE(
      Profile({host_, "sandbox", "no-sockets", host_, "work", "200"}, timer)
          .Warns("seccomp"));
}

TEST_F(HarmlessTest, SamplingGoesOnUnderAFilterThatAllowsIt) {
  EXPECT_GT(
      Ms(Profile({host_, "sandbox", "no-perf", host_, "work", "200"}), "work"),
      150);
}

TEST_F(HarmlessTest, AHostMayForkInAHandlerOrEndByABareCall) {
  for (const char* scene : {"fork-in-handler", "raw-exit"}) {
    EXPECT_EQ(Record({"timeout", "20", host_, scene}).exit_code, 0) << scene;
  }
  EXPECT_EQ(Record({"timeout", "20", host_, "raw-exit"}, {"--mode", "wall"})
                .exit_code,
            0);
}

TEST_F(HarmlessTest, ThreadsFitInALimitedAddressSpace) {
  EXPECT_EQ(
      Record({"sh", "-c", "ulimit -v 500000; exec $0 many-threads", host_})
          .exit_code,
      0);
}

TEST_F(HarmlessTest, AHostMayChangeItsUserAndNamespaces) {
  TW_SKIP_UNLESS_ROOT();
  EXPECT_EQ(Record({"setpriv", "--reuid=65534", "--regid=65534",
                    "--clear-groups", "true"})
                .exit_code,
            0);
  if (RunProgram({"unshare", "-U", "true"}).exit_code != 0)
    GTEST_SKIP() << "no namespaces";
  EXPECT_GT(Ms(Profile({"unshare", "-Ur", host_, "work", "100"}), "work"), 60);
  // There the abstract socket is out of reach.
  const Outcome run = Record({"unshare", "-n", host_, "work", "100"}, {},
                             {.environment = {"TMPDIR="}});
  EXPECT_GT(Ms(Findings::OfFile(output_), "work"), 60) << run.err;
}

TEST_F(HarmlessTest, AThreadSanitizerBuildIsLeftAloneAndNamed) {
  const std::string built = Build("gcc", {"-fsanitize=thread"});
  if (RunProgram({built, "work", "1"}).exit_code != 0)
    GTEST_SKIP() << "it cannot run here";
  EXPECT_TRUE(
      Profile({built, "large-forks"}).Warns("built with ThreadSanitizer"));
}

TEST_F(HarmlessTest, AMuslProgramIsLeftAloneAndNamed) {
  scratch_.Write("a.c", "int main(void) { return 7; }");
  RunIn(scratch_, {"musl-gcc", "a.c", "-o", "with_musl"});
  const Outcome run = Record({scratch_.Path("with_musl")});
  EXPECT_EQ(run.exit_code, 7);
  EXPECT_TRUE(Has(
      run.err, "with_musl was not sampled, because it uses another C library"))
      << run.err;
}

TEST_F(HarmlessTest, ASignalToTickwellOrItsGroupReachesTheCommandOnce) {
  for (const char* target : {"group", "tickwell"}) {
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(Shell(std::string("setsid -w $TICKWELL record -o $OUT $HOST "
                                  "count-terminations ") +
                      target)
                    .out,
                "1\n")
          << target;
    }
  }
}

TEST_F(HarmlessTest, AfterCtrlCItFinishesTheFileAndDiesOfIt) {
  const auto end_of = [&](const char* script) {
    return RunProgram({"/usr/bin/python3", "-c", R"(
import signal, subprocess, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
print(subprocess.run(sys.argv[1:], start_new_session=True).returncode))",
                       "profiler/cli/tickwell", "record", "-o", output_, "sh",
                       "-c", script})
        .out;
  };
  EXPECT_EQ(end_of("kill -INT 0; sleep 9"), "-2\n");
  EXPECT_FALSE(Findings::OfFile(output_).Warns("unfinished"));
  EXPECT_EQ(end_of("kill -INT $$"), "130\n");
  EXPECT_EQ(end_of("trap 'exit 5' INT; kill -INT 0; sleep 9"), "5\n");
}

TEST_F(HarmlessTest, TheCommandsExitCodeSurvivesAnUnwritableStandardError) {
  EXPECT_EQ(
      Shell("$TICKWELL record -o $OUT sh -c 'exit 3' 2>/dev/full").exit_code,
      3);
  EXPECT_EQ(
      Shell("$TICKWELL record -o $OUT sh -c 'test ! -e /proc/$$/fd/2' 2>&-")
          .exit_code,
      0);
  EXPECT_FALSE(Findings::OfFile(output_).Warns("unfinished"));
}

TEST_F(HarmlessTest, WhenTickwellIsKilledTheClocksStopAndTheFileOpens) {
  const Outcome run = Shell(R"sh(
    TMPDIR=$PWD $TICKWELL record -o $OUT -- bash -c '
      spin() { for ((i = 0; i < $1; i++)); do :; done; }
      timers() { grep -c ^ID /proc/$$/timers; }
      timers; spin 100000; sleep 1; kill -KILL $PPID; sleep 0.1; spin 100000; timers' | cat)sh");
  EXPECT_EQ(run.out, "1\n0\n");
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.weight(), 0);
  EXPECT_TRUE(found.Warns("unfinished"));
}

TEST_F(HarmlessTest, AProgramStartsWithoutACollectorThatIsStopped) {
  const Outcome run = Record(
      {"bash", "-c",
       "kill -STOP $PPID; $0 inventory; $0 work 1; kill -CONT $PPID", host_});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_TRUE(run.out.starts_with("1 threads")) << run.out;
}

}  // namespace
}  // namespace tickwell::testing
