// Runs the manual's command lines: those in `sh` blocks that start "tickwell ".

#include <filesystem>
#include <sstream>

#include "tests/profiler/cli/commands_fixture.h"
#include "tests/support/manual.h"

namespace tickwell::testing {
namespace {

// The files that examples may name.
void WriteExampleFiles(const Scratch& scratch) {
  std::filesystem::create_directory(scratch.Path("monday"));
  Profile profile = RecordedProfile();
  for (const char* name : {"profile.tw", "app.tw", "before.tw", "after.tw",
                           "monday/1.tw", "monday/2.tw"}) {
    scratch.Write(name, EncodeProfile(profile, Format::kTw).value());
  }
  profile.weight_types = {{"alloc_space", "bytes"}};
  scratch.Write("heap.pprof", EncodeProfile(profile, Format::kPprof).value());
  scratch.Write("app.lua", "for _ = 1, 1e6 do local _ = {} end\n");
  scratch.Write("app.py", "sum(range(10**6))\n");
  scratch.Write("app.js", "");
  scratch.Write("package.json", R"({"scripts": {"test": "node app.js"}})");
  scratch.Write("app.log", "#0 0x0000000000001000 /bin/sh+0x1000\n");
  scratch.Write("keys.txt", "one\ntwo\nthree\n");
  std::filesystem::create_symlink("/bin/true", scratch.Path("app"));
}

bool NeedsMissingNode(const std::string& line) {
  return (line.find("-- node ") != line.npos && !IsInstalled("node")) ||
         (line.find("-- npm ") != line.npos && !IsInstalled("npm"));
}

// The manual's process id becomes that of a process of our own.
std::string WithOwnProcess(std::string line) {
  constexpr std::string_view kId = " 1234";
  const size_t place = line.find(kId);
  if (place == line.npos) return line;
  return "sleep 0.5 & " + line.replace(place, kId.size(), " $!");
}

// In order, since a line may read what the one before has written.
int RunCommandLinesOf(const std::string& page) {
  const Scratch scratch;
  WriteExampleFiles(scratch);
  int count = 0;
  for (const std::string& example : ExamplesIn(page, "sh")) {
    std::istringstream lines(example);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("tickwell ") || NeedsMissingNode(line)) continue;
      const Outcome outcome = RunProgram(
          {"sh", "-c", "PATH=$0:$PATH; " + WithOwnProcess(line),
           AbsolutePath("profiler/cli")},
          {.directory = scratch.folder(),
           .environment = {"BROWSER=true", "HOME=" + scratch.folder(),
                           "TMPDIR=" + scratch.folder(),
                           "npm_config_update_notifier=false"}});
      EXPECT_EQ(outcome.exit_code, 0) << page << ": " << line << '\n'
                                      << outcome.err;
      ++count;
    }
  }
  return count;
}

TEST(ExamplesTest, EveryCommandLineOfTheManualSucceeds) {
  EXPECT_GT(RunCommandLinesOf("README.md"), 0);
  int count = 0;
  for (const auto& page :
       std::filesystem::recursive_directory_iterator("docs")) {
    if (page.path().extension() == ".md")
      count += RunCommandLinesOf(page.path());
  }
  EXPECT_GT(count, 25);
}

}  // namespace
}  // namespace tickwell::testing
