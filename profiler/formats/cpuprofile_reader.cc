#include "profiler/formats/cpuprofile_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

class CpuprofileReader {
 public:
  explicit CpuprofileReader(Json root)
      : root_(root), is_old_form_(!root.Find("nodes")) {}

  Profile Read() && {
    profile_.weight_types = {{"time", "nanoseconds"}};
    profile_.threads.push_back({.name = "main"});
    const double scale = is_old_form_ ? 1e6 : 1;
    start_us_ = root_.NumberOr("startTime", 0) * scale;
    duration_us_ =
        std::max(0.0, root_.NumberOr("endTime", 0) * scale - start_us_);
    profile_.recording.start_monotonic_ns = ToTimeNs(start_us_ * 1000);
    profile_.recording.duration_ns = ToTimeNs(duration_us_ * 1000);

    is_old_form_ ? ListNestedNodes() : ListNodes();
    InternStacks();
    const std::vector<Hit> hits = ListHits();
    hits.empty() ? AddHitCounts() : AddTimeline(hits);
    return std::move(profile_);
  }

 private:
  static constexpr size_t kNoParent = SIZE_MAX;

  struct Node {
    Json json;
    size_t parent = kNoParent;
    std::optional<StackId> stack;
    // What is left of its ticks by line, last first.
    std::vector<std::pair<StackId, uint32_t>> lines;
  };
  struct Hit {
    double time_us;  // Since the start.
    size_t node;
  };

  void AddNode(Json json, size_t parent) {
    const std::optional<Json> id = is_old_form_ ? json.Find("id") : json["id"];
    if (id && !rows_by_id_.try_emplace(id->Integer(), nodes_.size()).second) {
      id->Reject(fmt::format("there is more than one node {}", id->Integer()));
    }
    nodes_.push_back({json, parent});
  }

  size_t RowOf(Json id) const {
    const auto slot = rows_by_id_.find(id.Integer());
    if (slot == rows_by_id_.end()) {
      id.Reject(fmt::format("there is no node {}", id.Integer()));
    }
    return slot->second;
  }

  void ListNestedNodes() {
    AddNode(root_["head"], kNoParent);
    for (size_t row = 0; row < nodes_.size(); ++row) {
      if (const auto children = nodes_[row].json.Find("children")) {
        children->ForEach([&](Json child) { AddNode(child, row); });
      }
    }
  }

  void ListNodes() {
    root_["nodes"].ForEach([&](Json node) { AddNode(node, kNoParent); });
    const auto link = [&](size_t parent, size_t child, Json where) {
      if (nodes_[child].parent != kNoParent && nodes_[child].parent != parent) {
        where.Reject(fmt::format("node {} has two parents, or is in a cycle",
                                 nodes_[child].json["id"].Integer()));
      }
      nodes_[child].parent = parent;
    };
    for (size_t row = 0; row < nodes_.size(); ++row) {
      const Json node = nodes_[row].json;
      if (const auto id = node.Find("parent")) link(RowOf(*id), row, *id);
      if (const auto children = node.Find("children")) {
        children->ForEach([&](Json id) { link(row, RowOf(id), id); });
      }
    }
  }

  // Nodes come in any order.
  void InternStacks() {
    std::vector<size_t> path;
    for (size_t first = 0; first < nodes_.size(); ++first) {
      size_t row = first;
      for (; row != kNoParent && !nodes_[row].stack; row = nodes_[row].parent) {
        if (path.size() == nodes_.size()) {
          nodes_[row].json.Reject("the node is its own ancestor: a cycle");
        }
        path.push_back(row);
      }
      StackId stack = row == kNoParent ? StackId::kEmpty : *nodes_[row].stack;
      for (; !path.empty(); path.pop_back()) {
        Node& node = nodes_[path.back()];
        stack = *(node.stack = InternNode(stack, node));
      }
    }
  }

  StackId InternNode(StackId caller, Node& node) {
    const Json call = node.json.Find("callFrame").value_or(node.json);
    const std::string_view name = call["functionName"].String();
    if (node.parent == kNoParent && name == "(root)") return StackId::kEmpty;

    const int base = is_old_form_ ? 0 : 1;
    Function function = {
        .name = profile_.strings.Intern(name.empty() ? "(anonymous)" : name),
        .file =
            profile_.strings.Intern(PathOfScript(call.StringOrEmpty("url"))),
        .line = ToUint32(call.NumberOr("lineNumber", -1) + base),
        .column = ToUint32(call.NumberOr("columnNumber", -1) + base)};
    const bool is_script =
        function.file != StringId::kEmpty || function.line != 0;
    function.kind = is_script ? FunctionKind::kScript : FunctionKind::kBuiltin;
    function.resource = profile_.resources.Intern({.name = function.file});
    Frame frame = {.function = profile_.functions.Intern(function)};
    if (name == "(idle)") frame.category = Category::kIdle;
    if (name == "(garbage collector)") frame.category = Category::kGc;
    const auto intern = [&](uint32_t line) {
      frame.line = line;
      return profile_.stacks.Intern(caller, profile_.frames.Intern(frame));
    };

    const StackId stack = intern(0);
    if (const auto lines = node.json.Find("positionTicks")) {
      lines->ForEach([&](Json entry) {
        const uint32_t ticks = ToUint32(entry["ticks"].Number());
        if (ticks == 0) return;
        node.lines.emplace_back(intern(ToUint32(entry["line"].Number())),
                                ticks);
      });
      std::reverse(node.lines.begin(), node.lines.end());
    }
    return stack;
  }

  // The file counts a node's ticks by line, but does not say which sample had
  // which. So they are handed out in order.
  static std::pair<StackId, uint32_t> TakeTicks(Node& node, uint32_t wanted) {
    if (node.lines.empty()) return {*node.stack, wanted};
    auto& [stack, left] = node.lines.back();
    const std::pair taken = {stack, std::min(left, wanted)};
    left -= taken.second;
    if (left == 0) node.lines.pop_back();
    return taken;
  }

  std::vector<Hit> ListHits() const {
    std::vector<Hit> hits;
    const std::optional<Json> samples = root_.Find("samples");
    if (!samples) return hits;
    samples->ForEach([&](Json id) { hits.push_back({0, RowOf(id)}); });
    const std::optional<Json> deltas = root_.Find("timeDeltas");
    const std::optional<Json> given =
        deltas ? deltas : root_.Find("timestamps");
    std::vector<Json> values;
    if (given) values = given->Elements(hits.size());
    double time_us = 0;
    for (size_t row = 0; row < hits.size(); ++row) {
      if (deltas) {
        time_us += values[row].Number();
      } else if (given) {
        time_us = values[row].Number() - start_us_;
      } else {
        time_us = row * Interval(hits.size());
      }
      hits[row].time_us = time_us;
    }
    // A delta can be negative.
    std::stable_sort(hits.begin(), hits.end(), [](const Hit& a, const Hit& b) {
      return a.time_us < b.time_us;
    });
    return hits;
  }

  // V8 samples every millisecond unless it is told otherwise.
  double Interval(double hits) const {
    return duration_us_ > 0 ? duration_us_ / hits : 1000;
  }

  double LastDuration(const std::vector<Hit>& hits) const {
    const double first = hits.front().time_us;
    const double last = hits.back().time_us;
    if (duration_us_ > last) return duration_us_ - last;
    if (first > 0) return first;
    return last > first ? (last - first) / (hits.size() - 1) : Interval(1);
  }

  // A sample lasts until the next, as in DevTools.
  void AddTimeline(const std::vector<Hit>& hits) {
    double total_us = 0;
    for (size_t row = 0; row < hits.size(); ++row) {
      const double duration_us = row + 1 < hits.size()
                                     ? hits[row + 1].time_us - hits[row].time_us
                                     : LastDuration(hits);
      total_us += duration_us;
      profile_.threads[0].samples.Append(
          {.stack = TakeTicks(nodes_[hits[row].node], 1).first,
           .time_ns = ToTimeNs(hits[row].time_us * 1000)},
          duration_us * 1000);
    }
    profile_.recording.period_ns = ToTimeNs(total_us * 1000 / hits.size());
  }

  void AddHitCounts() {
    const auto hits_of = [](const Node& node) {
      return ToUint32(node.json.NumberOr("hitCount", 0));
    };
    double total = 0;
    for (const Node& node : nodes_) total += hits_of(node);
    if (total == 0) return;
    const double period_ns = Interval(total) * 1000;
    profile_.recording.period_ns = ToTimeNs(period_ns);
    for (Node& node : nodes_) {
      for (uint32_t left = hits_of(node); left > 0;) {
        const auto [stack, ticks] = TakeTicks(node, left);
        profile_.threads[0].samples.Append({.stack = stack, .ticks = ticks},
                                           ticks * period_ns);
        left -= ticks;
      }
    }
  }

  const Json root_;
  // It nests its nodes, counts lines from 1, and starts and ends in seconds.
  const bool is_old_form_;
  double start_us_ = 0;
  double duration_us_ = 0;
  Profile profile_;
  std::vector<Node> nodes_;
  Map<int64_t, size_t, "cpuprofile nodes"> rows_by_id_;
};

}  // namespace

Profile ReadCpuprofile(Json root) { return CpuprofileReader(root).Read(); }

}  // namespace tickwell
