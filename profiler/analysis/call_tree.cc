#include "profiler/analysis/call_tree.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "profiler/analysis/stacks.h"

namespace tickwell {

CallTree::CallTree(const Profile& profile)
    : nodes_(1), newest_node_of_function_(profile.functions.size()) {}

NodeId CallTree::MergeChild(NodeId parent, const Frame& frame) {
  CallNode& caller = nodes_[Index(parent)];
  if (caller.child_count == 0) caller.first_child = nodes_.size();
  NodeId& child = newest_node_of_function_[Index(frame.function)];
  if (Index(child) >= caller.first_child) {
    MergeCategory(frame, nodes_[Index(child)]);
    return child;
  }
  child = static_cast<NodeId>(nodes_.size());
  ++caller.child_count;
  nodes_.push_back({.parent = parent,
                    .function = frame.function,
                    .depth = caller.depth + 1,
                    .category = frame.category,
                    .subcategory = frame.subcategory});
  return child;
}

std::vector<NodeId> CallTree::Children(NodeId node, double min_weight) {
  Expand(node);
  const CallNode& parent = (*this)[node];
  std::vector<std::pair<double, NodeId>> ranked;
  ranked.reserve(parent.child_count);
  for (uint32_t i = 0; i < parent.child_count; ++i) {
    const NodeId child{parent.first_child + i};
    const double weight = (*this)[child].total.weight;
    if (std::abs(weight) >= min_weight) ranked.emplace_back(-weight, child);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<NodeId> children(ranked.size());
  for (size_t i = 0; i < ranked.size(); ++i) children[i] = ranked[i].second;
  return children;
}

CallNodeTable::CallNodeTable(const Profile& profile)
    : CallTree(profile), node_of_stack_(profile.stacks.size()) {
  MergeStacks(profile);
  for (const Thread& thread : profile.threads) {
    const Samples& samples = thread.samples;
    for (size_t row = 0; row < samples.size(); ++row) {
      nodes_[Index(NodeOf(samples.stacks[row]))].self +=
          CostOfSample(profile, samples, row);
    }
  }
  for (size_t id = nodes_.size(); id-- > 0;) {
    CallNode& node = nodes_[id];
    node.total += node.self;
    if (id > 0) nodes_[Index(node.parent)].total += node.total;
  }
}

// Breadth first: a node's children come from the children of all its stacks.
void CallNodeTable::MergeStacks(const Profile& profile) {
  const StackTable& stacks = profile.stacks;
  const std::vector<uint8_t> sampled = SampledStacks(profile);
  // Lists of stack rows. Row 0 is in none, so it ends them.
  struct Links {
    uint32_t first_child = 0;
    uint32_t next_sibling = 0;
    uint32_t next_in_node = 0;
  };
  std::vector<Links> links(stacks.size());
  for (uint32_t row = stacks.size() - 1; row > 0; --row) {
    if (!sampled[row]) continue;
    Links& parent = links[Index(stacks.parent(StackId{row}))];
    links[row].next_sibling = std::exchange(parent.first_child, row);
  }

  nodes_.reserve(stacks.size());
  std::vector<uint32_t> first_in_node(stacks.size());
  for (uint32_t node = 0; node < nodes_.size(); ++node) {
    uint32_t member = first_in_node[node];
    do {
      for (uint32_t row = links[member].first_child; row != 0;
           row = links[row].next_sibling) {
        const NodeId child = MergeChild(
            NodeId{node}, profile.frames[stacks.frame(StackId{row})]);
        node_of_stack_[row] = child;
        links[row].next_in_node =
            std::exchange(first_in_node[Index(child)], row);
      }
      member = links[member].next_in_node;
    } while (member != 0);
  }
}

InvertedCallTree::InvertedCallTree(const Profile& profile)
    : CallTree(profile), profile_(profile), pending_(1) {
  const std::vector<Cost> costs = SelfCostOfStacks(profile, profile.threads);
  nodes_[0].self = nodes_[0].total = costs[0];
  for (uint32_t row = 1; row < costs.size(); ++row) {
    if (costs[row].empty()) continue;
    pending_[0].push_back({StackId{row}, costs[row]});
    nodes_[0].total += costs[row];
  }
}

void InvertedCallTree::Expand(NodeId node) {
  const std::vector<Remainder> remainders =
      std::exchange(pending_[Index(node)], {});
  for (const auto& [stack, cost] : remainders) {
    const uint32_t child =
        Index(MergeChild(node, profile_.frames[profile_.stacks.frame(stack)]));
    nodes_[child].total += cost;
    if (node == NodeId::kRoot) nodes_[child].self += cost;
    pending_.resize(nodes_.size());
    const StackId caller = profile_.stacks.parent(stack);
    if (caller != StackId::kEmpty) pending_[child].push_back({caller, cost});
  }
}

}  // namespace tickwell
