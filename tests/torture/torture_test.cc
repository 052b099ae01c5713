// The scenes under profiles that the host starts itself.

#include "tests/torture/playing.h"

namespace tickwell::testing {
namespace {

constexpr int kExitNoEngine = 77;

// Returns the samples taken, or nothing if the machine forbids the engine.
std::optional<uint64_t> Play(const std::string& scene, const char* engine,
                             const char* seconds) {
  SCOPED_TRACE(scene + " on " + engine);
  const Scratch scratch;
  const Outcome run = RunProgram(
      {"tests/torture/host", scene, engine, seconds, scratch.folder()},
      OptionsFor(scene));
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

TEST(LongTortureTest, TakesTheSamplesAskedFor) { PlayUntilEnough(Play); }

}  // namespace
}  // namespace tickwell::testing
