// `tickwell record` itself, and native programs under it.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "profiler/base/files.h"
#include "tests/e2e/recording.h"

namespace tickwell::testing {
namespace {

using RecordTest = RecordingTest;

constexpr char kNative[] = "tests/e2e/native";

TEST_F(RecordTest, PassesOnWordsStreamsAndTheExitCode) {
  const Outcome run =
      Record({"sh", "-c", "cat; printf '<%s>' \"$@\"; echo oops >&2; exit 42",
              "sh", "", "[a,b]", "--", "++", "-o", "--help"},
             {}, {.input = "in"});
  EXPECT_EQ(run.exit_code, 42);
  EXPECT_EQ(run.out, "in<><[a,b]><--><++><-o><--help>");
  EXPECT_TRUE(Has(run.err, "oops\ntickwell: ")) << run.err;
  EXPECT_TRUE(Has(run.err, "\ntickwell: wrote " + output_)) << run.err;
  EXPECT_FALSE(Findings::OfFile(output_).Warns("unfinished"));
}

TEST_F(RecordTest, WritesProfileTwByDefaultAndNeedsNoDashes) {
  const Outcome run = RunTickwell({"record", "-F", "100", "echo", "-n", "-F"},
                                  {.directory = scratch_.folder()});
  EXPECT_EQ(run.out, "-F");
  const Findings found = Findings::OfFile(scratch_.Path("profile.tw"));
  EXPECT_EQ(found.profile().recording.period_ns, 10'000'000);
}

TEST_F(RecordTest, PassesOnSignalsBothWays) {
  EXPECT_EQ(Record({"sh", "-c", "kill -TERM $$"}).exit_code, 128 + SIGTERM);
  const Outcome run = Record({"sh", "-c",
                              "trap 'exit 9' TERM; sh -c \"kill -TERM $PPID\"; "
                              "while :; do sleep 0.05; done"});
  EXPECT_EQ(run.exit_code, 9);
}

TEST_F(RecordTest, RefusesBeforeRunningAndKeepsTheOldProfile) {
  scratch_.Write("out.tw", "precious");
  const std::string script = scratch_.Write("script", "#!/no/such/shell\n");
  const auto expect = [](const Outcome& run, int code, const char* message) {
    EXPECT_EQ(run.exit_code, code);
    EXPECT_EQ(run.out, "");
    EXPECT_TRUE(Has(run.err, message)) << run.err;
  };
  expect(Record({"no-such-command"}), 127,
         "no-such-command: command not found");
  expect(Record({script}), 126, "not an executable file");
  chmod(script.c_str(), 0755);
  expect(Record({script}), 127, "its interpreter is missing");
  expect(Record({}), 1, "no command to run");
  expect(Record({"/sbin/ldconfig", "--version"}, {"--engine", "timer"}), 1,
         "statically linked");
  expect(Record({"echo"}, {"-F", "0"}), 2, "expected a whole number from 1");
  expect(Record({"echo"}, {"--mode", "sleep"}), 2, "expected one of cpu, wall");
  expect(Record({}, {"-p", "4999999"}), 1, "there is no process 4999999");
  expect(Record({"echo"}, {"-o", scratch_.Path("no/a.tw")}), 1, "cannot write");
  EXPECT_EQ(ReadFile(output_).value(), "precious");
}

TEST_F(RecordTest, RefusesAProgramThatGainsPrivileges) {
  const Outcome run = Record({"/usr/bin/chage", "--help"});  // Setgid shadow.
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(Has(run.err, "is setuid")) << run.err;
}

TEST_F(RecordTest, NamesTheRealRateBeforeTheProgramRuns) {
  const Outcome run = Record({"sh", "-c", "echo running >&2"},
                             {"--engine", "timer", "-F", "5000"});
  const double hz =
      1e9 / Findings::OfFile(output_).profile().recording.period_ns;
  EXPECT_LT(hz, 5000);
  EXPECT_TRUE(run.err.starts_with(
      fmt::format("tickwell: warning: the timer engine cannot give 5000 Hz; "
                  "sampling at {:.0f} Hz\nrunning\n",
                  hz)))
      << run.err;
  EXPECT_EQ(run.err.rfind("cannot give"), run.err.find("cannot give"));
}

TEST_F(RecordTest, DurationEndsTheSamplingButNotTheCommand) {
  const Outcome run = Record({kNative, "threads", "1"}, {"--duration", "0.15"});
  EXPECT_TRUE(Has(run.out, "half"));
  EXPECT_LT(Findings::OfFile(output_).weight(), 0.8e9);
}

TEST_F(RecordTest, ThreadsHaveTheirSharesAndTheExactDepth) {
  const Findings found = Profile({kNative, "threads", "0.8"});
  EXPECT_NEAR(found.Total("half"), 0.5, 0.12) << found.Dump();
  EXPECT_NEAR(found.Total("third"), 0.3, 0.12);
  EXPECT_NEAR(found.Total("fifth"), 0.2, 0.12);
  EXPECT_EQ(found.Share([](const Findings::Row& row) {
    return std::count(row.names.begin(), row.names.end(), "descend") == 200 &&
           std::count(row.names.begin(), row.names.end(), "half") == 1;
  }),
            found.Total("half"));
}

TEST_F(RecordTest, AStackPastTheLimitKeepsItsLeafEnd) {
  const Findings found =
      Profile({kNative, "threads", "0.3"}, {"--max-depth", "50"});
  EXPECT_EQ(found.Under({"[truncated]", "descend", "half"}),
            found.Total("half"));
  EXPECT_GT(found.Count("truncated"), 0U);
}

TEST_F(RecordTest, BriefThreadsAreSampledOrTheGapIsShown) {
  const Findings found = Profile({kNative, "brief-threads", "0.6"});
  EXPECT_GT(found.Total("fifth"), 0.5);
  EXPECT_GT(found.weight() + found.Count("unsampled_cpu_ns"), 0.6e9);
}

TEST_F(RecordTest, FollowsForkAndExecIntoOneFile) {
  const Findings found = Profile({kNative, "fork-and-exec", "0.8"});
  EXPECT_NEAR(found.Total("half"), 0.5, 0.12) << found.Dump();
  EXPECT_NEAR(found.Total("third"), 0.3, 0.12);
  EXPECT_NEAR(found.Total("fifth"), 0.2, 0.12);
  EXPECT_FALSE(found.Warns("unfinished"));
}

TEST_F(RecordTest, AProgramThatMayWriteNoFileRunsOn) {
  EXPECT_EQ(Record({"sh", "-c", "ulimit -f 0; exec sh -c 'exit 7'"}).exit_code,
            7);
}

TEST_F(RecordTest, MimallocIsKeptOutOfALimitedAddressSpace) {
  const auto has_mimalloc = [&](const char* limit_kb) {
    const Outcome run =
        Record({"sh", "-c",
                "ulimit -v $0; exec lua5.4 -e "
                "'print(io.open(\"/proc/self/maps\"):read(\"a\"))'",
                limit_kb});
    EXPECT_TRUE(Has(run.out, "libtickwell.so")) << run.err;
    return Has(run.out, "libmimalloc");
  };
  EXPECT_TRUE(has_mimalloc("unlimited"));
  EXPECT_FALSE(has_mimalloc("1000000"));
}

TEST_F(RecordTest, ForksWithoutPauseNeverHang) {
  EXPECT_EQ(Record({kNative, "many-forks", "1"}).exit_code, 0);
}

TEST_F(RecordTest, AProgramWhoseMainThreadExitsFirstEndsAndFlushes) {
  const Outcome run = Record({kNative, "main-exits-first", "0.5"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_TRUE(Has(run.out, "total third"));
  EXPECT_GT(Findings::OfFile(output_).Total("third"), 0.8);
}

TEST_F(RecordTest, TheExampleVmShowsItsFramesInAllFourWays) {
  const Outcome run = RunProgram(
      {"runtime/example/example_vm", "runtime/example/demo.stack", output_});
  ASSERT_TRUE(run.out.starts_with("196418\n")) << run.out << run.err;
  const Findings found = Findings::OfFile(output_);
  SCOPED_TRACE(found.Dump());
  EXPECT_GT(found.Under({"main", "fib", "fib"}), 0);
  EXPECT_GT(found.Under({"main", "scramble", "mix"}), 0);
  EXPECT_GT(found.Total("(collect)"), 0);
  EXPECT_EQ(found.Under({"main", "tidy", "(collect)"}),
            found.Total("(collect)"));
  EXPECT_EQ(found.Count("embedder_mistakes"), 0U);
  EXPECT_EQ(found.InThread("example VM"), 1);
#ifdef __x86_64__
  EXPECT_GT(found.Line("mix", 9), 0);
  EXPECT_GT(found.Share([](const Findings::Row& row) {
    return row.leaf_category == Category::kJit;
  }),
            0);
#endif
}

}  // namespace
}  // namespace tickwell::testing
