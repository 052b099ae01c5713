#include "bench/symbolize/node_slowdown.h"

#include <algorithm>
#include <string>
#include <vector>

#include "bench/harness/harness.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

constexpr int kRounds = 15;

// Prints the CPU time that all of its threads used after start-up.
constexpr char kWorkload[] = R"(
function tree(depth) {
  return depth ? { left: tree(depth - 1), right: tree(depth - 1) } : { n: 1 };
}
function sum(node) { return node.n ?? sum(node.left) + sum(node.right); }
const start = process.cpuUsage();
for (let round = 0; round < 150; round++) {
  sum(JSON.parse(JSON.stringify(tree(11))));
  Array.from({ length: 4000 }, (_, i) => (i * 7919) % 4001)
    .sort((a, b) => a - b).join(" ").replace(/\d+7\b/g, (m) => m.length);
}
const used = process.cpuUsage(start);
console.log(used.user + used.system);
)";

struct NodeRuns {
  std::vector<std::string> command;
  std::vector<double> running;
  std::vector<double> whole;
};

Estimate MedianRatio(std::vector<double> costs,
                     const std::vector<double>& baselines) {
  for (size_t i = 0; i < costs.size(); ++i) costs[i] /= baselines[i];
  return Median(costs);
}

}  // namespace

void MeasureNodeSlowdown() {
  PrintHeading("Node at 1,000 Hz: CPU time, as a multiple of the plain run's");
  if (testing::RunProgram({"node", "--version"}).exit_code != 0) {
    return PrintSkipped("all", "node is not installed");
  }
  const testing::Scratch scratch;
  scratch.Write("work.js", kWorkload);
  NodeRuns plain = {{"node", "work.js"}};
  NodeRuns peer = {{"node", "--cpu-prof", "work.js"}};
  NodeRuns ours = {{testing::AbsolutePath("profiler/cli/tickwell"), "record",
                    "-o", "work.tw", "--", "node", "work.js"}};
  std::vector<NodeRuns*> order = {&plain, &peer, &ours};
  for (int round = 0; round < kRounds; ++round) {
    for (NodeRuns* runs : order) {
      const testing::Outcome outcome =
          testing::RunProgram(runs->command, {.directory = scratch.folder()});
      if (outcome.exit_code != 0) return PrintSkipped("all", outcome.err);
      runs->running.push_back(std::stod(outcome.out));
      runs->whole.push_back(outcome.cpu_seconds);
    }
    std::rotate(order.begin(), order.begin() + 1, order.end());
  }
  const Estimate peer_running = MedianRatio(peer.running, plain.running);
  PrintFigure("node --cpu-prof, while running", peer_running, "x");
  PrintFigure("tickwell record, while running",
              MedianRatio(ours.running, plain.running), "x",
              AtMost(peer_running.value));
  PrintFigure("node --cpu-prof, whole command",
              MedianRatio(peer.whole, plain.whole), "x");
  PrintFigure("tickwell record, whole command",
              MedianRatio(ours.whole, plain.whole), "x");
}

}  // namespace tickwell::bench
