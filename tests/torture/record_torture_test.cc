// The scenes under `tickwell record`.

#include <map>

#include "tests/support/findings.h"
#include "tests/torture/playing.h"

namespace tickwell::testing {
namespace {

std::optional<uint64_t> PlayRecorded(const std::string& scene,
                                     const char* engine, const char* seconds) {
  SCOPED_TRACE(scene + " on " + engine);
  if (RunTickwell({"record", "-o", "/dev/null", "--engine", engine, "true"})
          .exit_code != 0) {
    return std::nullopt;
  }
  const Scratch scratch;
  const std::string output = scratch.Path("recorded.tw");
  const Outcome run = RunTickwell(
      {"record", "-o", output, "-F", "10000", "--engine", engine, "--mode",
       scene.ends_with("_wall") ? "wall" : "cpu", "tests/torture/host", scene,
       "manual", seconds, scratch.folder()},
      OptionsFor(scene));
  EXPECT_EQ(run.exit_code, kExitPassed) << run.err;
  const Findings found = Findings::OfFile(output);
  uint64_t accounted = 0;
  for (const char* name :
       {"samples", "ring_full", "throttled", "thread_busy", "thread_unknown"}) {
    accounted += found.Count(name);
  }
  // A process that ends may have a thread in the middle of a tick.
  const uint64_t slack = scene == "exit" ? found.Count("ticks") / 20 + 5 : 0;
  if (!scene.starts_with("failing_allocations")) {
    EXPECT_NEAR(accounted, found.Count("ticks"), slack);
    EXPECT_LE(found.Count("damaged_records"), slack);
    EXPECT_EQ(found.Count("embedder_mistakes") + found.Count("events_dropped"),
              0U);
  }
  return found.Count("samples");
}

using RecordTortureTest = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, RecordTortureTest, ::testing::ValuesIn(SceneNames()),
                         [](const auto& scene) { return scene.param; });

TEST_P(RecordTortureTest, TheHostIsUnharmedAndEveryTickIsCounted) {
  PlayRecorded(GetParam(), "perf", "0.25");
  EXPECT_TRUE(PlayRecorded(GetParam(), "timer", "0.25"));
}

TEST_P(RecordTortureTest, TheHostIsUnharmedByEveryModeAtOnce) {
  const Scratch scratch;
  const std::string output = scratch.Path("recorded.tw");
  const Outcome run = RunTickwell(
      {"record", "-o", output, "--mode", "wall,alloc,lock", "--tasks",
       "--alloc-interval", "4096", "tests/torture/host", GetParam(), "manual",
       getenv("TORTURE_SAMPLES") != nullptr ? "5" : "0.25", scratch.folder()},
      OptionsFor(GetParam()));
  EXPECT_EQ(run.exit_code, kExitPassed) << run.err;
  const std::map<std::string, std::string> types = {{"heap", "alloc_space"},
                                                    {"locks", "lock_holder"},
                                                    {"tasks_wall", "tasks"}};
  const auto type = types.find(GetParam());
  EXPECT_GT(
      Findings::OfFile(output, type != types.end() ? type->second : "wall")
          .weight(),
      0);
}

TEST_P(RecordTortureTest, AnAttachedHostIsUnharmed) {
  const Scratch scratch;
  const Outcome run =
      RunProgram({"bash", "-c", R"(
      LD_PRELOAD=$4 tests/torture/host "$0" manual 0.4 "$1" &
      profiler/cli/tickwell record -o "$2" -F 10000 --mode "$3" -p $! && wait $!)",
                  GetParam(), scratch.folder(), scratch.Path("attached.tw"),
                  GetParam().ends_with("_wall") ? "wall" : "cpu",
                  GetParam().starts_with("failing_allocations")
                      ? AbsolutePath("tests/torture/failing_mimalloc.so")
                      : ""});
  EXPECT_EQ(run.exit_code, kExitPassed) << run.err;
  EXPECT_GT(Findings::OfFile(scratch.Path("attached.tw")).Count("samples"), 0U);
}

TEST(LongTortureTest, TakesTheSamplesAskedForUnderRecord) {
  PlayUntilEnough(PlayRecorded);
}

}  // namespace
}  // namespace tickwell::testing
