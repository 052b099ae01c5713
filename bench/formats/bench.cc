// `tickwell report` beside `go tool pprof -top` on a large pprof file, and the
// speed of each reader and writer.
// With a path as its argument, it only writes the large file there.

#include <fmt/core.h>

#include <cstdlib>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "bench/harness/harness.h"
#include "profiler/formats/load.h"
#include "profiler/formats/save.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

using testing::Outcome;

// Like a fleet's profile of one server: 20,000 functions with four call sites
// each, of which the first are the hottest; stacks of 10 to 60 frames in no
// order; one frame in five inlined.
Profile LargeProfile(size_t samples) {
  constexpr uint32_t kFunctions = 20'000;
  constexpr uint32_t kSites = 4;
  std::mt19937_64 random(1);
  Profile profile = {.weight_types = {{"cpu", "nanoseconds"}}, .threads = {{}}};
  const ModuleId module =
      profile.modules.Intern({profile.strings.Intern("/srv/server")});
  std::vector<FrameId> frames;
  std::vector<uint32_t> callees;
  for (uint32_t number = 0; number < kFunctions; ++number) {
    Function function = profile.functions[profile.InternNativeFunction(
        fmt::format("server/package{}.(*Type{}).Method{}", number / 100,
                    number / 10, number),
        "server")];
    function.file =
        profile.strings.Intern(fmt::format("/src/file{}.go", number / 20));
    const bool is_inlined = random() % 5 == 0;
    for (uint32_t site = 0; site < kSites; ++site) {
      frames.push_back(
          profile.frames.Intern({.function = profile.functions.Intern(function),
                                 .line = 10 + site,
                                 .is_inlined = is_inlined,
                                 .module = module,
                                 .address = 0x1000 + frames.size() * 16}));
      callees.push_back(random() % kFunctions);
    }
  }
  std::discrete_distribution<uint32_t> pick_site({85, 10, 4, 1});
  for (size_t row = 0; row < samples; ++row) {
    StackId stack = StackId::kEmpty;
    uint32_t function = 0;
    for (uint64_t depth = 10 + random() % 51; depth > 0; --depth) {
      const uint32_t site = function * kSites + pick_site(random);
      stack = profile.stacks.Intern(stack, frames[site]);
      function = callees[site];
    }
    profile.threads[0].samples.Append({.stack = stack}, 1e7);
  }
  return profile;
}

// The program that `go tool pprof` starts, without the cost of `go` itself.
std::string FindPprof() {
  for (const char* go : {"go", "/usr/lib/go-1.19/bin/go"}) {
    const Outcome found = testing::RunProgram({go, "tool", "-n", "pprof"});
    if (found.exit_code == 0) return found.out.substr(0, found.out.find('\n'));
  }
  return "";
}

Outcome Checked(Outcome outcome) {
  if (outcome.exit_code == 0) return outcome;
  fmt::print(stderr, "exit code {}: {}\n", outcome.exit_code, outcome.err);
  std::exit(1);
}

void CompareWithPprof(const std::string& path) {
  PrintHeading("`report` on a pprof file of 250,000 samples");
  const std::string pprof = FindPprof();
  if (pprof.empty()) {
    PrintSkipped("go tool pprof -top", "Go is not installed");
    return;
  }
  // A child's peak memory starts at its parent's, so this one must stay small.
  Checked(testing::RunProgram({"/proc/self/exe", path}));
  std::vector<double> speed;
  std::vector<double> wall_speed;
  std::vector<double> memory;
  for (int pair = 0; pair < 3; ++pair) {
    const Outcome ours = Checked(testing::RunTickwell({"report", path}));
    const Outcome theirs =
        Checked(testing::RunProgram({pprof, "-top", "-symbolize=none", path}));
    speed.push_back(theirs.cpu_seconds / ours.cpu_seconds);
    wall_speed.push_back(theirs.wall_seconds / ours.wall_seconds);
    memory.push_back(1.0 * ours.peak_rss_kb / theirs.peak_rss_kb);
    if (pair > 0) continue;
    PrintFigure("our CPU time", ours.cpu_seconds, "s");
    PrintFigure("our peak memory", ours.peak_rss_kb / 1024.0, "MiB");
  }
  PrintFigure("speed against go tool pprof -top, CPU", Median(speed), "x",
              AtLeast(5));
  PrintFigure("speed against go tool pprof -top, wall", Median(wall_speed), "x",
              AtLeast(5));
  PrintFigure("peak memory against it", Median(memory), "x", AtMost(0.5));
}

void TimeFormats() {
  PrintHeading("Each format, on 50,000 such samples");
  const Profile profile = LargeProfile(50'000);
  for (const char* name :
       {"tw", "folded", "pprof", "cpuprofile", "speedscope", "firefox"}) {
    std::string bytes;
    const double write_seconds = TimeCpu([&] {
      bytes = EncodeProfile(profile, FormatByName(name).value()).value();
    });
    PrintFigure(fmt::format("{}: size", name), bytes.size() / 1e6, "MB");
    PrintFigure(fmt::format("{}: write", name), write_seconds * 1e3, "ms");
    const double read_seconds =
        TimeCpu([&] { DecodeProfile(std::move(bytes), name).value(); });
    PrintFigure(fmt::format("{}: read", name), read_seconds * 1e3, "ms");
  }
}

}  // namespace
}  // namespace tickwell::bench

int main(int argc, char** argv) {
  using namespace tickwell;
  if (argc == 2) {
    const Status saved =
        SaveProfile(bench::LargeProfile(250'000), Format::kPprof, argv[1]);
    if (!saved) fmt::print(stderr, "{}\n", saved.error().message);
    return saved ? 0 : 1;
  }
  const testing::Scratch scratch;
  bench::CompareWithPprof(scratch.Path("large.pb.gz"));
  bench::TimeFormats();
}
