// Runs the manual's command lines: those in `sh` blocks that start "tickwell ".

#include <filesystem>
#include <fstream>

#include "tests/profiler/cli/commands_fixture.h"

namespace tickwell::testing {
namespace {

std::vector<std::string> ExamplesIn(const std::string& page) {
  std::vector<std::string> examples;
  std::ifstream text(page);
  bool is_in_shell_block = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) is_in_shell_block = line == "```sh";
    if (is_in_shell_block && line.starts_with("tickwell ")) {
      examples.push_back(line);
    }
  }
  return examples;
}

// Runs it among new copies of the files that examples may name.
Outcome RunExample(const std::string& line) {
  const Scratch scratch;
  std::filesystem::create_directory(scratch.Path("monday"));
  for (const char* name :
       {"profile.tw", "before.tw", "after.tw", "monday/1.tw", "monday/2.tw"}) {
    scratch.Write(name, EncodeProfile(RecordedProfile(), Format::kTw).value());
  }
  scratch.Write("app.lua", "for _ = 1, 1e6 do end\n");
  scratch.Write("app.py", "sum(range(10**6))\n");
  scratch.Write("keys.txt", "one\ntwo\nthree\n");
  return RunProgram(
      {"sh", "-c", "PATH=$0:$PATH; " + line, AbsolutePath("profiler/cli")},
      {.directory = scratch.folder(),
       .environment = {"BROWSER=true", "TMPDIR=" + scratch.folder()}});
}

TEST(ExamplesTest, EveryCommandLineOfTheManualSucceeds) {
  std::vector<std::string> examples = ExamplesIn("README.md");
  EXPECT_FALSE(examples.empty());
  for (const auto& page :
       std::filesystem::directory_iterator("docs/commands")) {
    for (const std::string& line : ExamplesIn(page.path())) {
      examples.push_back(line);
    }
  }
  EXPECT_GT(examples.size(), 10);
  for (const std::string& line : examples) {
    const Outcome outcome = RunExample(line);
    EXPECT_EQ(outcome.exit_code, 0) << line << '\n' << outcome.err;
  }
}

}  // namespace
}  // namespace tickwell::testing
