// A profile of `tickwell record` has all of the command's work, or says whose
// it lacks.

#include <set>

#include "tests/e2e/hard_hosts.h"

namespace tickwell::testing {
namespace {

// With perf, and under a filter that kills for it.
class TotalsTest : public HardHostTest,
                   public ::testing::WithParamInterface<bool> {
 protected:
  Findings Script(const std::string& script, const std::string& flags = "") {
    last_ = Shell(std::string(GetParam() ? "" : "$HOST sandbox no-perf ") +
                  "$TICKWELL record -o $OUT " + flags + " -- sh -c '" + script +
                  "'");
    return Findings::OfFile(output_);
  }
  static double CpuMs(const Findings& found) {
    return found.profile().recording.cpu_time_ns / 1e6;
  }

  Outcome last_;
};
INSTANTIATE_TEST_SUITE_P(, TotalsTest, ::testing::Bool(), [](const auto& perf) {
  return perf.param ? "perf" : "no_perf";
});

TEST_P(TotalsTest, ProcessesThatCannotBeSampledAreCountedAndNamed) {
  Build("gcc", {"-static", "-Wl,--no-warnings"});
  const Findings found =
      Script("./built work 300; env -i $HOST work 300; $HOST work 200",
             "--engine timer");
  EXPECT_NEAR(CpuMs(found), 820, 60);
  EXPECT_NEAR(Ms(found, "work"), 200, 50);
  EXPECT_NEAR(found.Count("not_sampled_built_ns") / 1e6, 300, 80);
  EXPECT_NEAR(found.Count("not_sampled_hard_host_ns") / 1e6, 300, 80);
  EXPECT_TRUE(
      found.Warns("built was not sampled, because it is statically linked"))
      << last_.err;
  EXPECT_TRUE(
      found.Warns("hard_host was not sampled, because it was started without"));
  EXPECT_FALSE(found.Warns("usual causes"));
}

TEST_P(TotalsTest, TheThreadThatWallModeNeedsIsNotThePrograms) {
  // It polls for a tenth of the time, which would be 100 ms.
  EXPECT_LT(CpuMs(Script("exec sleep 1", "--mode wall -F 10000")), 40);
}

TEST_P(TotalsTest, ADaemonIsNamedOrFollowed) {
  const Findings followed = Script("$HOST daemon", "--follow");
  EXPECT_NEAR(Ms(followed, "work"), 400, 80);
  EXPECT_NEAR(CpuMs(followed), 420, 40);
  EXPECT_FALSE(followed.Warns("outlived"));
  EXPECT_TRUE(
      Script("sleep 2 >/dev/null 2>&1 &").Warns(") outlived the command"));
  EXPECT_TRUE(Has(last_.err, "sleep (pid ")) << last_.err;
}

TEST_P(TotalsTest, AKilledProcessKeepsItsSamples) {
  const Findings found = Script("$HOST killed");
  // The timer's own error is larger than any loss.
  const bool is_exact = found.profile().recording.engine == "perf";
  EXPECT_GT(Ms(found, "work"), std::stod(last_.out) - (is_exact ? 10 : 40));
  EXPECT_FALSE(found.Warns("unfinished"));
}

TEST_P(TotalsTest, AWorkerIsSampledAfterItChangesItsRootAndUser) {
  TW_SKIP_UNLESS_ROOT();
  EXPECT_NEAR(Ms(Script("$HOST worker $PWD"), "work"), 300, 60) << last_.err;
}

TEST_P(TotalsTest, ProcessesWithOneIdInTwoNamespacesStayApart) {
  if (RunProgram({"unshare", "-pf", "true"}).exit_code != 0)
    GTEST_SKIP() << "no namespaces";
  const Findings found =
      Script("for i in 1 2; do unshare -pf $HOST work 200; done");
  EXPECT_NEAR(Ms(found, "work"), 400, 80);
  EXPECT_EQ(found.Count("threads_on_timer"), 0U);
  std::set<uint64_t> pids;
  for (const Thread& thread : found.profile().threads) {
    if (thread.process_name == "hard_host") pids.insert(thread.pid);
  }
  EXPECT_EQ(pids.size(), 2U);
}

using NamesTest = HardHostTest;

TEST_F(NamesTest, ALibraryThatIsRemovedKeepsItsNames) {
  const std::string library = Build("gcc", {"-shared", "-fPIC"});
  EXPECT_GT(Ms(Profile({host_, "removed-library", library}), "work"), 150);
}

TEST_F(NamesTest, TheTimeOfAForkIsNotChargedToTickwell) {
  const Findings found = Profile({host_, "large-forks"});
  EXPECT_LT(found.Total("pthread_sigmask"), 0.05) << found.Dump();
  EXPECT_GT(found.Total("main"), 0.9);
}

TEST_F(NamesTest, ThreadsOfStandardCAreSampled) {
  EXPECT_GT(Ms(Profile({host_, "standard-thread"}), "work"), 150);
}

TEST_F(NamesTest, AForkedChildHasItsParentsFunctionsAndLabelsWithoutAThread) {
  const Outcome run = Record({"tests/e2e/embedder", "fork"});
  EXPECT_EQ(run.out, "Threads:\t1\nThreads:\t1\n");
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Total("defined"), 0.9) << found.Dump();
  EXPECT_GT(found.Labelled("tenant=a"), 0.9);
  size_t markers = 0;
  for (const Thread& thread : found.profile().threads)
    markers += thread.markers.size();
  EXPECT_EQ(markers, 2U);
}

TEST_F(NamesTest, ARuntimesOwnDescribeRunsOnAThreadOfTheHost) {
  const Outcome run = Record({"tests/e2e/embedder", "describe"});
  EXPECT_EQ(run.out, "Threads:\t2\nThreads:\t2\n");
  const Findings found = Findings::OfFile(output_);
  for (const char* name : {"defined", "first", "second"}) {
    EXPECT_NEAR(Ms(found, name), 200, 50) << name;
  }
}

TEST_F(NamesTest, AFlushCompletesTheFileWithoutAThread) {
  const Outcome run = Record({"tests/e2e/embedder", "flush"}, {},
                             {.environment = {"TMPDIR=" + scratch_.folder()}});
  EXPECT_EQ(run.exit_code, 128 + SIGKILL);
  const Findings found = Findings::OfFile(output_);
  EXPECT_NEAR(Ms(found, "defined"), 100, 30);
  EXPECT_FALSE(found.Warns("unfinished"));
}

TEST_F(NamesTest, AHostsOwnProfileAndTheRecordingCountOnlyTheirOwnTicks) {
  const std::string own = scratch_.Path("own.tw");
  for (const char* program :
       {"tests/e2e/embedder", "tests/e2e/static_embedder"}) {
    const Findings recorded = Profile({program, "own-profile", own});
    EXPECT_NEAR(Ms(recorded, "Run"), 400, 70) << program;
    EXPECT_NEAR(Ms(Findings::OfFile(own), "defined"), 400, 70) << program;
  }
}

TEST_F(NamesTest, EventsThatAStoppedCollectorMissedAreCountedAndRepeated) {
  const Findings found = Profile({"tests/e2e/embedder", "stalled"});
  EXPECT_GT(found.Count("events_dropped"), 0U);
  EXPECT_NEAR(Ms(found, "late"), 100, 30);
}

TEST_F(NamesTest, TheCollectorsTablesAreDumpedOnRequest) {
  const std::string command = "-o $OUT -- lua5.4 -e 'for _ = 1, 2e7 do end'";
  const Outcome asked = Shell("$TICKWELL record --table-stats " + command);
  EXPECT_EQ(asked.exit_code, 0);
  EXPECT_TRUE(Has(asked.err, "code entries")) << asked.err;
  EXPECT_TRUE(Has(asked.err, "call-tree children")) << asked.err;
  EXPECT_FALSE(Has(Shell("$TICKWELL record " + command).err, "code entries"));
}

TEST_F(NamesTest, TheMemoryLimitIsForEachProcess) {
  const std::string script = scratch_.Write("wide.lua", R"lua(
    local stop = os.clock() + 0.6
    local function descend(depth)
      if depth == 0 then for _ = 1, 1e3 do end return end
      if math.random(2) == 1 then descend(depth - 1)
      else descend(depth - 1) end
    end
    while os.clock() < stop do descend(150) end)lua");
  const Findings found =
      Profile({"sh", "-c", "lua5.4 $0; $1 work 200", script, host_},
              {"--memory-limit", "1"});
  EXPECT_GT(found.Count("over_limit"), 0U);
  EXPECT_GT(Ms(found, "work"), 150);
}

}  // namespace
}  // namespace tickwell::testing
