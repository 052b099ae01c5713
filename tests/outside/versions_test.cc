// Each version of each runtime, launched and attached. $MORE_RUNTIMES may list
// the paths of interpreters that Debian lacks.

#include <cstdlib>
#include <sstream>

#include "tests/outside/looking.h"

namespace tickwell::testing {
namespace {

Words Interpreters() {
  const char* more = getenv("MORE_RUNTIMES");
  if (more == nullptr)
    return {"lua5.1", "lua5.3", "lua5.4", "luajit", "/usr/bin/python3"};
  std::istringstream paths(more);
  return {std::istream_iterator<std::string>(paths), {}};
}

class VersionTest : public LookingTest,
                    public ::testing::WithParamInterface<std::string> {
 protected:
  static bool IsPython() {
    return Has(GetParam().substr(GetParam().rfind('/') + 1), "python");
  }
  static std::string Mix() {
    return GetParam() + (IsPython() ? " mix.py" : " mix.lua");
  }
  // Those may be where only their owner can reach.
  static bool KeepsRoot() { return getenv("MORE_RUNTIMES") != nullptr; }

  void ExpectWholeStacks(const Findings& found) {
    ExpectKnownShares(found);
    const double burning = found.Self("burn");
    EXPECT_GT(burning, 0.6) << found.Dump();
    EXPECT_GT(IsPython() ? found.Line("burn", 13) + found.Line("burn", 14)
                         : found.Line("burn", 8),
              0.7 * burning);
    EXPECT_LT(found.Total("[incomplete]"), 0.01) << found.Dump();
    EXPECT_GT(found.Under({IsPython() ? "mix" : "main chunk", "third", "burn"}),
              0.2);
  }
};
INSTANTIATE_TEST_SUITE_P(, VersionTest, ::testing::ValuesIn(Interpreters()));

TEST_P(VersionTest, IsReadWhenLaunched) {
  const Findings found =
      Found("tickwell record -o out.tw -- " + Mix() + " 2", KeepsRoot());
  ExpectWholeStacks(found);
  if (IsPython()) {
    EXPECT_GT(found.InThread("Thread-1 (mix)"), 0.2);
  }
}

TEST_P(VersionTest, IsReadWhenAttached) {
  ExpectWholeStacks(
      Found("start " + Mix() + "; tickwell record -o out.tw --duration 2 -p $P",
            KeepsRoot()));
}

TEST_P(VersionTest, NamesFunctionsOfChunksThatComeAndGo) {
  if (IsPython()) GTEST_SKIP() << "it is for Lua";
  const Findings found =
      Found("tickwell record -o out.tw -- " + GetParam() + " chunks.lua",
            KeepsRoot());
  EXPECT_LT(found.Total("light"), 0.2) << found.Dump();
  EXPECT_GT(found.Total("heavy"), 0.4) << found.Dump();
  EXPECT_GT(found.Total("rules.field"), 0.05);
  EXPECT_GT(found.Total("global"), 0.05);
}

TEST_P(VersionTest, StacksStayWholeAndSingleInGeneratedCode) {
  if (!IsPython()) GTEST_SKIP() << "it is for Python";
  for (const std::string setting : {"PYTHON_JIT=1", "PYTHONPERFSUPPORT=1"}) {
    SCOPED_TRACE(setting);
    const Findings found = Found(
        setting + " tickwell record -o out.tw -- " + Mix() + " 2", KeepsRoot());
    std::filesystem::remove(
        "/tmp/perf-" + std::to_string(found.profile().threads[0].pid) + ".map");
    ExpectWholeStacks(found);
    EXPECT_LT(found.Share([](const Findings::Row& row) {
      return std::ranges::any_of(row.names, [](const std::string& name) {
        return name.starts_with("py::") || name.starts_with("0x");
      });
    }),
              0.02)
        << found.Dump();
  }
}

using LateRuntimeTest = LookingTest;

TEST_F(LateRuntimeTest, ALibraryThatIsLoadedLaterIsRead) {
  RunIn(scratch_, {"cc", "late_lua.c", "-o", "late"});
  for (const std::string library : {"libluajit-5.1.so.2", "liblua5.4.so.0"}) {
    SCOPED_TRACE(library);
    ExpectKnownShares(Found("tickwell record -o out.tw -- late " + library));
  }
}

TEST_F(LateRuntimeTest, WithoutPerfItIsSaidToBeMissing) {
  RunIn(scratch_, {"cc", "late_lua.c", "-o", "late"});
  const std::string command =
      " without_perf tickwell record -o out.tw -- late liblua5.4.so.0";
  EXPECT_TRUE(Found(command).Warns("late loads Lua after its start"));
  EXPECT_GT(Found("LD_PRELOAD=liblua5.4.so.0" + command).Total("burn"), 0.8);
}

TEST_F(LateRuntimeTest, EveryStateOfAProcessIsFound) {
  RunIn(scratch_, {"cc", "lua_states.c", "-llua5.4", "-o", "states"});
  const Findings found =
      Found("tickwell record -o out.tw -- timeout 2 states mix.lua; true");
  ExpectKnownShares(found);
  EXPECT_NEAR(found.Under({"main", "burn"}), 0.5, 0.2);
}

TEST_F(LateRuntimeTest, ALibraryThatWasSeenHalfLoadedIsRead) {
  scratch_.Write("python.c", R"(
    int Py_BytesMain(int, char**);
    int main(int count, char** words) { return Py_BytesMain(count, words); })");
  scratch_.Write("spin.py", R"(import time
def spin():
    while time.process_time() < 1: pass
spin())");
  RunIn(scratch_,
        {"cc", "python.c", "-l:libpython3.11.so.1", "-o", "shared_python"});
  RunIn(scratch_, {"cc", "slow_loader.c", "-o", "slow_loader"});
  const Findings found = Found(
      "tickwell record --engine outside -o out.tw -- slow_loader shared_python "
      "spin.py");
  EXPECT_GT(found.Total("spin"), 0.3) << found.Dump();
}

TEST_F(LateRuntimeTest, WallModeCallsOnlyALateRuntimeMissing) {
  RunIn(scratch_, {"cc", "lua_states.c", "-llua5.4", "-o", "states"});
  RunIn(scratch_, {"cc", "late_lua.c", "-o", "late"});
  const std::string record = "tickwell record --mode wall -o out.tw -- ";
  const Findings linked = Found(record + "timeout 1 states mix.lua; true");
  EXPECT_GT(linked.Total("burn"), 0.1);
  EXPECT_FALSE(linked.Warns("after its start"));
  EXPECT_TRUE(Found("without_perf " + record + "late liblua5.4.so.0")
                  .Warns("late loads Lua after its start"));
}

TEST_F(LateRuntimeTest, ARuntimeThatCannotBeReadIsNamed) {
  for (const std::string mode : {"cpu", "wall"}) {
    EXPECT_TRUE(Found("tickwell record -o out.tw --mode " + mode +
                      " -- perl -e '1 while times < 0.3'")
                    .Warns("Perl's stacks cannot be read"));
  }
  EXPECT_FALSE(Found("tickwell record -o out.tw -- perl -e 1").Warns("Perl"));
}

}  // namespace
}  // namespace tickwell::testing
