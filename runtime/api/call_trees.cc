#include "runtime/api/call_trees.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace tickwell::api {
namespace {

// Builds one thread's tree, at a cost in proportion to that thread's stacks.
class TreeMaker {
 public:
  explicit TreeMaker(const Profile& profile) : profile_(profile) {}

  void AddSamples(const Samples& samples) {
    for (size_t row = 0; row < samples.size(); ++row) {
      const StackId stack = samples.stacks[row];
      const uint32_t index = NodeOf(stack);
      const auto ns = static_cast<uint64_t>(samples.weights[0][row]);
      nodes_[index].self_ticks += samples.ticks[row];
      nodes_[index].self_ns += ns;
      if (stack == StackId::kEmpty) continue;
      const uint32_t line = profile_.frames[profile_.stacks.frame(stack)].line;
      if (line == 0) continue;
      tw_line_ticks& ticks = line_ticks_[{index, line}];
      ticks = {line, ticks.ticks + samples.ticks[row], ticks.self_ns + ns};
    }
  }

  void Finish(std::vector<tw_node>& nodes, std::vector<tw_line_ticks>& lines) {
    nodes = std::move(nodes_);
    for (size_t i = nodes.size(); i-- > 0;) {
      nodes[i].total_ns += nodes[i].self_ns;
      if (i != 0) nodes[parents_[i]].total_ns += nodes[i].total_ns;
    }
    // Each child goes to the front of its list, so the lightest goes first.
    std::vector<uint32_t> order(nodes.size() - 1);
    std::iota(order.begin(), order.end(), 1);
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(nodes[a].total_ns, b) < std::tie(nodes[b].total_ns, a);
    });
    for (const uint32_t i : order) {
      tw_node& parent = nodes[parents_[i]];
      nodes[i].parent = &parent;
      nodes[i].next_sibling = std::exchange(parent.first_child, &nodes[i]);
    }
    lines.reserve(line_ticks_.size());
    for (const auto& [key, ticks] : line_ticks_) {
      tw_node& node = nodes[key.first];
      lines.push_back(ticks);
      if (node.line_count++ == 0) node.lines = &lines.back();
    }
  }

 private:
  uint32_t NodeOf(StackId stack) {
    for (; !node_of_stack_.contains(stack);
         stack = profile_.stacks.parent(stack)) {
      unmapped_.push_back(stack);
    }
    uint32_t node = node_of_stack_[stack];
    for (; !unmapped_.empty(); unmapped_.pop_back()) {
      const FrameId frame = profile_.stacks.frame(unmapped_.back());
      node = ChildOf(node, profile_.frames[frame]);
      node_of_stack_[unmapped_.back()] = node;
    }
    return node;
  }

  uint32_t ChildOf(uint32_t parent, const Frame& frame) {
    if (frame.is_runtime_internal) return parent;
    const auto [child, is_new] =
        children_.try_emplace({parent, frame.function}, nodes_.size());
    if (!is_new) return child->second;
    const Function& function = profile_.functions[frame.function];
    const StringId resource = profile_.resources[function.resource].name;
    nodes_.push_back(
        {.size = sizeof(tw_node),
         .name = profile_.strings[function.name].data(),
         .resource = profile_.strings[resource].data(),
         .line = function.line,
         .is_native = function.kind == FunctionKind::kNative,
         .module = profile_.strings[profile_.modules[frame.module].path].data(),
         .offset = frame.module == ModuleId::kNone ? 0 : frame.address,
         .column = function.column});
    parents_.push_back(parent);
    return child->second;
  }

  const Profile& profile_;
  std::vector<tw_node> nodes_ = {{.size = sizeof(tw_node),
                                  .name = "(root)",
                                  .resource = "",
                                  .module = ""}};
  std::vector<uint32_t> parents_ = {0};
  Map<StackId, uint32_t, "tree nodes by stack"> node_of_stack_ = {
      {StackId::kEmpty, 0}};
  Map<std::pair<uint32_t, FunctionId>, uint32_t, "tree children"> children_;
  std::map<std::pair<uint32_t, uint32_t>, tw_line_ticks> line_ticks_;
  std::vector<StackId> unmapped_;
};

template <typename Item>
void AppendLinked(std::deque<Item>& list, const Item& item) {
  Item* last = list.empty() ? nullptr : &list.back();
  list.push_back(item);
  if (last != nullptr) last->next = &list.back();
}

}  // namespace

CallTrees::CallTrees(Profile profile) : profile_(std::move(profile)) {
  for (const Thread& thread : profile_.threads) {
    TreeMaker maker(profile_);
    maker.AddSamples(thread.samples);
    maker.Finish(nodes_.emplace_back(), lines_.emplace_back());
    AppendLinked(trees_, {.size = sizeof(tw_thread_tree),
                          .name = thread.name.c_str(),
                          .thread_id = thread.tid,
                          .root = nodes_.back().data()});
  }
}

CounterList::CounterList(std::vector<Counter> counters)
    : counters_(std::move(counters)) {
  for (const Counter& counter : counters_) {
    AppendLinked(list_, {.size = sizeof(tw_counter),
                         .name = counter.name.c_str(),
                         .description = counter.description.c_str(),
                         .value = counter.value});
  }
}

}  // namespace tickwell::api
