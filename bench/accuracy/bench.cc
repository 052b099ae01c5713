// Compares recorded shares with those that the programs measure for themselves,
// on both engines, as a user who is not root.

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <sstream>

#include "bench/harness/harness.h"
#include "tests/support/findings.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

using testing::Findings;
using Words = std::vector<std::string>;

constexpr double kSamples = 5000;

// The package and the programs, where any user can run them.
class Stage {
 public:
  Stage() {
    chmod(scratch_.folder().c_str(), 0777);
    testing::RunProgram(
        {"tar", "-xf", "tickwell.tar.gz", "-C", scratch_.folder()});
    testing::RunProgram({"install", "tests/e2e/lua/known_shares.lua",
                         "tests/e2e/lua_threads", "tests/e2e/native",
                         scratch_.folder()});
  }

  testing::Outcome Record(const Words& flags, const Words& command) const {
    Words words = {"bin/tickwell", "record"};
    if (getuid() == 0) {
      words.insert(words.begin(), {"setpriv", "--reuid=65534", "--regid=65534",
                                   "--clear-groups"});
    }
    words.insert(words.end(), flags.begin(), flags.end());
    words.insert(words.end(), command.begin(), command.end());
    return testing::RunProgram(
        words, {.directory = scratch_.folder(),
                .environment = {"LD_LIBRARY_PATH=" + scratch_.Path("lib")}});
  }

  Findings Last() const {
    return Findings::OfFile(scratch_.Path("profile.tw"));
  }

 private:
  testing::Scratch scratch_;
};

void CompareShares(const Findings& found, const std::string& truth,
                   bool on_timer) {
  const double cpu_ns = found.profile().recording.cpu_time_ns;
  double worst = 0;
  std::istringstream lines(truth);
  std::string kind;
  std::string name;
  for (double seconds = 0; lines >> kind >> name >> seconds;) {
    const double share = kind == "self" ? found.Self(name) : found.Total(name);
    const double error = 100 * std::abs(share - 1e9 * seconds / cpu_ns);
    if (name == "system_calls" || name == "file:read") {
      PrintFigure(fmt::format("  error in {} time of system calls", kind),
                  error, "points", AtMost(on_timer ? 4 : 2));
    } else {
      worst = std::max(worst, error);
    }
  }
  PrintFigure("  worst error of a self or total share", worst, "points",
              AtMost(2));
  PrintFigure("  total weight / CPU time used", found.weight() / cpu_ns, "x",
              {0.97, 1.03});
}

void ReportEngine(const Stage& stage, const std::string& engine) {
  PrintHeading(fmt::format("Known shares on the {} engine", engine));
  const testing::Outcome probe = stage.Record({"--engine", engine}, {"true"});
  if (probe.exit_code != 0) return PrintSkipped(engine, probe.err);
  const std::string seconds = std::to_string(
      kSamples * stage.Last().profile().recording.period_ns / 1e9);
  for (const auto& [what, command] :
       {std::pair("plain Lua, a coroutine, table.sort, system calls",
                  Words{"lua5.4", "known_shares.lua", seconds}),
        {"three threads with their own Lua states", {"./lua_threads", seconds}},
        {"three C threads, one 200 calls deep",
         {"./native", "threads", seconds}}}) {
    const testing::Outcome run = stage.Record({"--engine", engine}, command);
    if (run.exit_code != 0 || run.out.empty())
      throw std::runtime_error(run.err);
    const Findings found = stage.Last();
    fmt::print("  {}: {} samples\n", what, found.Count("samples"));
    CompareShares(found, run.out, engine == "timer");
  }

  // The script fails if a read does.
  const testing::Outcome wall =
      stage.Record({"--engine", engine, "--mode", "wall"}, {"lua5.4", "-e", R"(
        local function blocks(pipe) assert(pipe:read()) end
        local function runs() for _ = 1, 1e5 do end end
        local pipe = io.popen(
          "exec env -i sh -c 'for i in $(seq 20); do sleep 0.2; echo; done'")
        for turn = 1, 20 do
          while os.clock() < 0.1 * turn do runs() end
          blocks(pipe)
        end)"});
  if (wall.exit_code != 0) throw std::runtime_error(wall.err);
  const Findings found = stage.Last();
  const Profile& profile = found.profile();
  const double reported =
      100 * found.Total("blocks") / found.InThread("lua5.4");
  const double off_cpu = 100 - 100.0 * profile.recording.cpu_time_ns /
                                   profile.recording.duration_ns;
  fmt::print("  wall mode: a function blocks on a pipe {:.1f}% of the time\n",
             off_cpu);
  PrintFigure("  error of its share", std::abs(reported - off_cpu), "points",
              AtMost(2));
}

void ReportStartUp(const Stage& stage) {
  PrintHeading("Start-up");
  std::vector<double> times(21);
  for (double& ms : times) ms = 1e3 * stage.Record({}, {"true"}).wall_seconds;
  PrintFigure("tickwell record -- true", Median(times), "ms", AtMost(100));
}

}  // namespace
}  // namespace tickwell::bench

int main() {
  const tickwell::bench::Stage stage;
  for (const char* engine : {"perf", "timer"}) ReportEngine(stage, engine);
  ReportStartUp(stage);
}
