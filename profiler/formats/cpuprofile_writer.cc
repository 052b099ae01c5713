#include "profiler/formats/cpuprofile_writer.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "profiler/formats/json_writer.h"
#include "profiler/formats/writing.h"

namespace tickwell {
namespace {

// Resampling stops growing the file at this many samples beyond the rows.
constexpr double kMaxExtraSamples = 4e6;

class CpuprofileWriter {
 public:
  CpuprofileWriter(const Profile& profile, double microseconds_per_unit)
      : profile_(profile), microseconds_per_unit_(microseconds_per_unit) {}

  std::string Write() && {
    BuildTree();
    FindDeoptimizations();
    Resample();
    // A sample lasts until the next, and the first delta is nobody's. With the
    // last sample's duration there, the deltas add up to the total.
    if (!durations_.empty()) {
      std::rotate(durations_.begin(), durations_.end() - 1, durations_.end());
    }
    const int64_t start_us = profile_.recording.start_monotonic_ns / 1000;
    const auto start = static_cast<double>(start_us);
    double end = start;
    for (const int64_t duration : durations_) end += duration;

    json_.Object([&] {
      json_.Array("nodes", [&] {
        for (uint32_t row = 0; row < nodes_.size(); ++row) {
          if (nodes_[row].is_used) json_.Object([&] { WriteNode(row); });
        }
      });
      json_.Member("startTime", start);
      json_.Member("endTime", end);
      json_.Column("samples", samples_, [](uint32_t row) { return row + 1; });
      json_.Column("timeDeltas", durations_,
                   [](int64_t delta) { return delta; });
    });
    return std::move(json_).Finish();
  }

 private:
  struct Node {
    bool is_used = false;
    uint32_t hits = 0;
    std::vector<uint32_t> children;
    std::vector<std::pair<uint32_t, uint32_t>> hits_by_line;
  };
  // How far the resampling of one stack has come.
  struct Progress {
    size_t rows_left = 0;
    double owed_hits = 0;
    double owed_weight = 0;
    uint32_t hits = 0;
  };

  // Its "frames" are functions.
  void BuildTree() {
    node_of_stack_.resize(profile_.stacks.size());
    for (uint32_t row = 1; row < node_of_stack_.size(); ++row) {
      const Frame& frame = profile_.frames[profile_.stacks.frame(StackId{row})];
      node_of_stack_[row] = tree_.Intern(
          node_of_stack_[Index(profile_.stacks.parent(StackId{row}))],
          FrameId{Index(frame.function)});
    }
    nodes_.resize(tree_.size());
  }

  // The format has room for one reason, so it gets the commonest.
  void FindDeoptimizations() {
    for (const Deoptimization& row : profile_.recording.deoptimizations) {
      const Deoptimization*& commonest =
          deoptimizations_[{row.function, row.file, row.line, row.column}];
      if (commonest == nullptr || commonest->count < row.count)
        commonest = &row;
    }
  }

  void WriteDeoptimization(FunctionId id) {
    const Function& function = profile_.functions[id];
    const auto found = deoptimizations_.find({profile_.strings[function.name],
                                              profile_.strings[function.file],
                                              function.line, function.column});
    if (found != deoptimizations_.end())
      json_.Member("deoptReason", found->second->reason);
  }

  template <typename Visit>
  void ForEachRow(Visit visit) const {
    for (const Thread& thread : profile_.threads) {
      const std::span<const double> weights = DefaultWeights(profile_, thread);
      for (const size_t row : WeighedRows(profile_, thread)) {
        double ticks = std::max(thread.samples.ticks[row], 1U);
        // With too few, the short samples around it would lose their places.
        const int64_t period_ns = profile_.recording.period_ns;
        if (period_ns > 0 && IsInterval(profile_, thread, row)) {
          ticks = std::max(ticks, weights[row] / period_ns);
        }
        visit(Index(thread.samples.stacks[row]), weights[row], ticks);
      }
    }
  }

  // Some readers count samples and some add up time, so a stack must get both
  // its share of the samples and its exact time.
  void Resample() {
    std::vector<Progress> stacks(profile_.stacks.size());
    double total = 0;
    double rows = 0;
    double ticks = 0;
    ForEachRow([&](uint32_t stack, double weight, double row_ticks) {
      ++stacks[stack].rows_left;
      ++rows;
      total += weight;
      ticks += row_ticks;
    });
    const double wanted_hits = std::min(ticks, rows + kMaxExtraSamples);
    Rounder microseconds;
    ForEachRow([&](uint32_t stack, double weight, double) {
      Progress& progress = stacks[stack];
      progress.owed_hits += weight / total * wanted_hits;
      progress.owed_weight += weight;
      const bool is_last = --progress.rows_left == 0;
      const auto hits =
          std::max<int64_t>(NearestWhole(progress.owed_hits), is_last);
      if (hits == 0) return;
      const double each = progress.owed_weight * microseconds_per_unit_ / hits;
      for (int64_t hit = 0; hit < hits; ++hit) {
        samples_.push_back(Index(node_of_stack_[stack]));
        durations_.push_back(microseconds.Round(each, 1));
      }
      progress.hits += hits;
      progress.owed_hits -= hits;
      progress.owed_weight = 0;
    });
    CountHits(stacks);
  }

  void CountHits(const std::vector<Progress>& stacks) {
    for (uint32_t stack = 0; stack < stacks.size(); ++stack) {
      const uint32_t hits = stacks[stack].hits;
      Node& node = nodes_[Index(node_of_stack_[stack])];
      node.hits += hits;
      if (hits == 0 || stack == 0) continue;
      node.is_used = true;
      const uint32_t line =
          profile_.frames[profile_.stacks.frame(StackId{stack})].line;
      if (line != 0) node.hits_by_line.emplace_back(line, hits);
    }
    for (uint32_t row = nodes_.size() - 1; row > 0; --row) {
      if (!nodes_[row].is_used) continue;
      Node& parent = nodes_[Index(tree_.parent(StackId{row}))];
      parent.is_used = true;
      parent.children.push_back(row);
    }
    nodes_[0].is_used = true;
  }

  void WriteNode(uint32_t row) {
    Node& node = nodes_[row];
    json_.Member("id", row + 1);
    json_.Object("callFrame", [&] { WriteCallFrame(StackId{row}); });
    json_.Member("hitCount", node.hits);
    if (row != 0)
      WriteDeoptimization(FunctionId{Index(tree_.frame(StackId{row}))});
    if (!node.children.empty()) {
      std::reverse(node.children.begin(), node.children.end());
      json_.Column("children", node.children, [](uint32_t r) { return r + 1; });
    }
    if (!node.hits_by_line.empty()) {
      json_.Array("positionTicks", [&] { WriteLines(node); });
    }
  }

  void WriteLines(Node& node) {
    auto& lines = node.hits_by_line;
    std::sort(lines.begin(), lines.end());
    for (size_t next = 0; next < lines.size();) {
      const uint32_t line = lines[next].first;
      uint32_t hits = 0;
      for (; next < lines.size() && lines[next].first == line; ++next) {
        hits += lines[next].second;
      }
      json_.Object([&] {
        json_.Member("line", line);
        json_.Member("ticks", hits);
      });
    }
  }

  void WriteCallFrame(StackId node) {
    std::string_view name = "(root)";
    Function script;  // V8 gives only scripts a place.
    if (node != StackId::kEmpty) {
      const Function& function =
          profile_.functions[FunctionId{Index(tree_.frame(node))}];
      name = profile_.strings[function.name];
      if (function.kind == FunctionKind::kScript) script = function;
    }
    json_.Member("functionName", name);
    json_.Member("scriptId", std::to_string(Index(script.resource)));
    json_.Member("url", profile_.strings[script.file]);
    json_.Member("lineNumber", int64_t{script.line} - 1);
    json_.Member("columnNumber", int64_t{script.column} - 1);
  }

  const Profile& profile_;
  const double microseconds_per_unit_;
  JsonWriter json_;
  StackTable tree_;
  std::vector<StackId> node_of_stack_;
  std::vector<Node> nodes_;
  std::map<std::tuple<std::string_view, std::string_view, uint32_t, uint32_t>,
           const Deoptimization*>
      deoptimizations_;
  std::vector<uint32_t> samples_;
  std::vector<int64_t> durations_;
};

}  // namespace

Result<std::string> EncodeCpuprofile(const Profile& profile) {
  TW_RETURN_IF_ERROR(CheckNoNegativeWeights(profile, "cpuprofile"));
  const WeightType type = DefaultWeightType(profile);
  if (type.unit == "nanoseconds")
    return CpuprofileWriter(profile, 1e-3).Write();
  if (type.type != "samples") {
    return Fail("cpuprofile holds time or samples, not {} ({})", type.type,
                type.unit);
  }
  const int64_t period_ns = profile.recording.period_ns;
  return CpuprofileWriter(profile, period_ns > 0 ? period_ns / 1e3 : 1e3)
      .Write();
}

}  // namespace tickwell
