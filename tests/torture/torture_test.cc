// Plays each scene of programs/host.cc on both engines: briefly, or with
// TORTURE_SAMPLES set, until that many samples have been taken.

#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>

#include "tests/support/process.h"

namespace tickwell::testing {
namespace {

constexpr int kExitPassed = 42;
constexpr int kExitNoEngine = 77;

std::vector<std::string> SceneNames() {
  std::vector<std::string> names;
  std::istringstream lines(RunProgram({"tests/torture/host"}).out);
  for (std::string name; lines >> name;) {
#if defined(__SANITIZE_ADDRESS__)
    // A sanitizer takes mimalloc's place, and its own allocator does not
    // survive a fork among threads.
    if (name.starts_with("failing_allocations") || name == "fork" ||
        name == "exit")
      continue;
#endif
    names.push_back(name);
  }
  return names;
}

// Returns the samples taken, or nothing if the machine forbids the engine.
std::optional<uint64_t> Play(const std::string& scene, const char* engine,
                             const char* seconds) {
  SCOPED_TRACE(scene + " on " + engine);
  const Scratch scratch;
  RunOptions options;
  if (scene.starts_with("failing_allocations")) {
    options.environment = {"LD_PRELOAD=" +
                           AbsolutePath("tests/torture/failing_mimalloc.so")};
  }
  const Outcome run = RunProgram(
      {"tests/torture/host", scene, engine, seconds, scratch.folder()},
      options);
  if (run.exit_code == kExitNoEngine) return std::nullopt;
  EXPECT_EQ(run.exit_code, kExitPassed);
  EXPECT_EQ(run.err, "");
  const uint64_t samples = std::strtoull(run.out.c_str(), nullptr, 10);
  EXPECT_EQ(run.out, std::to_string(samples) + "\n");
  return samples;
}

using TortureTest = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, TortureTest, ::testing::ValuesIn(SceneNames()),
                         [](const auto& scene) { return scene.param; });

TEST_P(TortureTest, TheHostIsUnharmedAndEverySignalIsCounted) {
  Play(GetParam(), "perf", "0.25");
  EXPECT_TRUE(Play(GetParam(), "timer", "0.25"));
}

TEST(LateHostTest, LoadsAndUnloadsTheLibrary) {
  for (const char* engine : {"0", "2"}) {
    const Outcome run = RunProgram({"tests/torture/late_host", engine});
    EXPECT_EQ(run.exit_code, kExitPassed) << run.err;
  }
}

TEST(LongTortureTest, TakesTheSamplesAskedFor) {
  const char* asked = getenv("TORTURE_SAMPLES");
  const uint64_t wanted = asked != nullptr ? std::stoull(asked) : 20;
  uint64_t taken = 0;
  while (taken < wanted && !HasFailure()) {
    for (const std::string& scene : SceneNames()) {
      if (asked == nullptr && taken >= wanted) break;
      taken +=
          Play(scene, "perf", asked != nullptr ? "10" : "0.25").value_or(0);
      taken +=
          Play(scene, "timer", asked != nullptr ? "2" : "0.25").value_or(0);
    }
    printf("%lu samples\n", taken);
    fflush(stdout);
  }
  EXPECT_GE(taken, wanted);
}

}  // namespace
}  // namespace tickwell::testing
