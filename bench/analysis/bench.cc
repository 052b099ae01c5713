// Call trees, transforms and reports on profiles that are very wide, very deep
// or very large. docs/performance/analysis.md gives the method.

#include <fmt/format.h>
#include <glob.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "bench/analysis/profiles.h"
#include "bench/harness/harness.h"
#include "profiler/analysis/call_tree.h"
#include "profiler/analysis/filters.h"
#include "profiler/analysis/transform.h"
#include "profiler/formats/save.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

using testing::Outcome;
using testing::RunProgram;
using testing::RunTickwell;
using testing::Scratch;
using Words = std::vector<std::string>;

constexpr uint32_t kMillion = 1'000'000;

void Require(bool condition, std::string_view complaint) {
  if (condition) return;
  fmt::print(stderr, "analysis benchmark: {}\n", complaint);
  std::exit(1);
}

std::string FindPprof() {
  glob_t found = {};
  glob("/usr/lib/go-*/pkg/tool/*/pprof", 0, nullptr, &found);
  std::string path = found.gl_pathc == 0 ? "" : found.gl_pathv[0];
  globfree(&found);
  return path;
}

// A child's peak memory starts from its parent's, so this process must stay
// small: the file is made in another, and this suite runs first.
void CompareWithPprof(const Scratch& scratch) {
  PrintHeading("report on a pprof file of 200,000 different stacks");
  const std::string pprof = FindPprof();
  if (pprof.empty()) return PrintSkipped("against pprof -top", "no Go");
  const std::string file = scratch.Path("large.pb.gz");
  if (fork() == 0) {
    _exit(!SaveProfile(ServerProfile(200'000), Format::kPprof, file));
  }
  wait(nullptr);

  std::vector<double> speeds;
  std::vector<double> memories;
  std::vector<double> seconds;
  for (int pair = 0; pair < 3; ++pair) {
    const Outcome theirs = RunProgram({pprof, "-top", "-symbolize=none", file});
    const Outcome ours = RunTickwell({"report", file});
    Require(theirs.exit_code == 0 && ours.exit_code == 0,
            theirs.err + ours.err);
    // Go collects garbage on other cores, so its wall time may be the less.
    speeds.push_back(std::min(theirs.cpu_seconds, theirs.wall_seconds) /
                     ours.cpu_seconds);
    memories.push_back(1.0 * ours.peak_rss_kb / theirs.peak_rss_kb);
    seconds.push_back(ours.cpu_seconds);
  }
  PrintFigure("time", Median(seconds), "s");
  PrintFigure("speed over pprof -top", Median(speeds), "x", AtLeast(5));
  PrintFigure("peak memory over its", Median(memories), "x", AtMost(0.5));
}

// TICKWELL_BASELINE may name another build's `tickwell`, to compare with.
void ReportWideFile(const Scratch& scratch) {
  PrintHeading("report on a folded file of a million siblings");
  const std::string file = scratch.Path("wide.folded");
  Require(SaveProfile(WideProfile(kMillion), Format::kFolded, file).has_value(),
          "cannot write the wide profile");
  const auto timer = [](const std::string& program, Words words) {
    words.insert(words.begin(), program);
    return [words] {
      const Outcome outcome = RunProgram(words);
      Require(outcome.exit_code == 0, outcome.err);
      return outcome.cpu_seconds;
    };
  };
  const std::string ours = testing::AbsolutePath("profiler/cli/tickwell");
  const Words plain = {"report", file};
  const Words tree = {"report", file, "--tree"};
  std::vector<double> seconds;
  const Estimate ratio = PairedRatio(7, timer(ours, tree), [&] {
    return seconds.emplace_back(timer(ours, plain)());
  });
  PrintFigure("time", Median(seconds), "s");
  PrintFigure("with --tree, over without", ratio, "x", AtMost(1.5));

  const char* baseline = std::getenv("TICKWELL_BASELINE");
  if (baseline == nullptr)
    return PrintSkipped("speed over another build", "no TICKWELL_BASELINE");
  PrintFigure("speed over the baseline",
              PairedRatio(7, timer(baseline, plain), timer(ours, plain)), "x",
              AtLeast(2));
  PrintFigure("the same with --tree",
              PairedRatio(7, timer(baseline, tree), timer(ours, tree)), "x",
              AtLeast(2));
}

std::vector<Words> DeepCommands(const std::string& file,
                                const Scratch& scratch) {
  std::vector<Words> commands = {
      {"report", file, "--lines", "--callers", "f1", "--source", "f1"},
      {"report", file, "--tree", "--depth", "100000"},
      {"report", file, "--invert", "--depth", "100000", "--json"},
      {"report", file, "--implementation", "script", "--search", "f3"},
      {"diff", file, file},
      {"diff", file, file, "-o", scratch.Path("diff.html")},
      {"convert", file, "-o", scratch.Path("deep.svg")},
      {"view", file, "-o", scratch.Path("deep.html")},
  };
  for (const std::string format :
       {"tw", "folded", "pprof", "cpuprofile", "speedscope", "firefox"}) {
    const std::string copy = scratch.Path("deep-" + format);
    commands.push_back({"convert", file, "--to", format, "-o", copy});
    commands.push_back({"diff", file, copy});
  }
  for (const TransformSyntax& syntax : AllTransformSyntax()) {
    const char* operand = syntax.operand == Operand::kPath       ? "f0;f1"
                          : syntax.operand == Operand::kResource ? "libvm.so"
                                                                 : "f1";
    commands.push_back(
        {"report", file, "--tree", fmt::format("--{}", syntax.flag), operand});
  }
  return commands;
}

void RunDeepStack(const Scratch& scratch) {
  PrintHeading("A stack 100,000 frames deep");
  const std::string file = scratch.Path("deep.tw");
  Require(SaveProfile(DeepProfile(100'000), Format::kTw, file).has_value(),
          "cannot write the deep profile");
  const std::vector<Words> commands = DeepCommands(file, scratch);
  int failures = 0;
  double slowest_seconds = 0;
  for (const Words& command : commands) {
    const Outcome outcome =
        RunTickwell(command, {.environment = {"BROWSER=true"}});
    slowest_seconds = std::max(slowest_seconds, outcome.cpu_seconds);
    if (outcome.exit_code == 0) continue;
    fmt::print("  {} failed: {}\n", fmt::join(command, " "), outcome.err);
    ++failures;
  }
  PrintFigure(fmt::format("failures in {} commands", commands.size()), failures,
              "", AtMost(0));
  PrintFigure("slowest command", slowest_seconds * 1e3, "ms");
}

double TimeWideTable(const Profile& profile) {
  return TimeCpu([&] {
    CallNodeTable table(profile);
    const NodeId parent = table[static_cast<NodeId>(table.size() - 1)].parent;
    Require(table.Children(parent).size() == profile.threads[0].samples.size(),
            "the table lost children");
  });
}

void BuildWideTable(const Profile& wide) {
  PrintHeading("Call-node table, and its children sorted, under one parent");
  const Profile tenth = WideProfile(kMillion / 10);
  std::vector<double> milliseconds;
  const Estimate growth = PairedRatio(
      7, [&] { return milliseconds.emplace_back(TimeWideTable(wide) * 1e3); },
      [&] { return TimeWideTable(tenth) * 1e3; });
  PrintFigure("a million children", Median(milliseconds), "ms", AtMost(500));
  PrintFigure("over a tenth of them", growth, "x", AtMost(20));
}

Estimate TimeOnCopies(const Profile& profile,
                      const std::function<void(Profile&)>& change) {
  std::vector<double> milliseconds;
  for (int run = 0; run < 5; ++run) {
    Profile copy = profile;
    milliseconds.push_back(TimeCpu([&] { change(copy); }) * 1e3);
  }
  return Median(milliseconds);
}

// Focusing is on the root, which keeps every stack. The others act on the
// common, recursive function, or on its file.
Transform CostlyTransform(TransformKind kind, Profile& profile) {
  const FunctionId root{0};
  const FunctionId common{1};
  Transform transform = {kind, Implementation::kScript, {root}, common};
  if (kind == TransformKind::kFocusFunction) transform.function = root;
  if (kind == TransformKind::kFocusInvertedSubtree) transform.path = {common};
  if (kind == TransformKind::kCollapseResource) {
    transform.resource = profile.functions[common].resource;
    transform.function = CollapsedFunction(transform.resource, profile);
  }
  // Under a filter, collapsing would remove all of the wide profile.
  if (SyntaxOf(kind).operand != Operand::kPath) {
    transform.implementation = Implementation::kCombined;
  }
  return transform;
}

void ApplyEachTransform(std::string_view shape, Profile profile) {
  PrintHeading(fmt::format("Transforms of a million stacks, {}", shape));
  for (const TransformSyntax& syntax : AllTransformSyntax()) {
    const Transform transform = CostlyTransform(syntax.kind, profile);
    const auto apply = [&](Profile& copy) { ApplyTransform(transform, copy); };
    PrintFigure(syntax.flag, TimeOnCopies(profile, apply), "ms", AtMost(100));
  }
  const auto filter = [](Profile& copy) {
    KeepImplementation(Implementation::kScript, copy);
  };
  PrintFigure("implementation", TimeOnCopies(profile, filter), "ms",
              AtMost(100));
}

void RunAll() {
  const Scratch scratch;
  CompareWithPprof(scratch);
  ReportWideFile(scratch);
  RunDeepStack(scratch);
  Profile wide = WideProfile(kMillion);
  BuildWideTable(wide);
  ApplyEachTransform("under one parent", std::move(wide));
  ApplyEachTransform("scattered", ScatteredProfile(kMillion));
}

}  // namespace
}  // namespace tickwell::bench

int main() { tickwell::bench::RunAll(); }
