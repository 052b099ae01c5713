// Call trees in which stacks are merged by function: upright, and inverted.
//
// Invariants: node 0 is the root, which has no function and whose children are
// the top level. A parent precedes its children, which are consecutive nodes.
// Neither tree hashes, scans siblings or recurses, so time is linear whatever
// the width and depth.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profiler/analysis/costs.h"
#include "profiler/model/profile.h"

namespace tickwell {

enum class NodeId : uint32_t { kRoot = 0 };

struct CallNode {
  NodeId parent = NodeId::kRoot;
  FunctionId function = {};
  uint32_t depth = 0;  // 1 at the top level.
  Category category = Category::kOther;
  StringId subcategory = StringId::kEmpty;
  // Children in no useful order. An inverted node has none until expanded.
  uint32_t first_child = 0;
  uint32_t child_count = 0;
  Cost self;
  Cost total;
};

class CallTree {
 public:
  virtual ~CallTree() = default;

  // The reference is valid until the next call of Children.
  const CallNode& operator[](NodeId node) const { return nodes_[Index(node)]; }
  size_t size() const { return nodes_.size(); }

  // Heaviest first, without those whose total is nearer to 0 than `min_weight`.
  std::vector<NodeId> Children(NodeId node, double min_weight = 0);
  virtual bool HasChildren(NodeId node) const = 0;

 protected:
  explicit CallTree(const Profile& profile);

  // The child of `parent` for this frame's function, added if it is new. All of
  // a node's children must be added before any other node's.
  NodeId MergeChild(NodeId parent, const Frame& frame);

  std::vector<CallNode> nodes_;

 private:
  virtual void Expand(NodeId node) = 0;

  std::vector<NodeId> newest_node_of_function_;
};

// Holds every sampled call path. The root's total is that of all samples.
class CallNodeTable final : public CallTree {
 public:
  explicit CallNodeTable(const Profile& profile);

  // The root for a stack that no sample has or starts with.
  NodeId NodeOf(StackId stack) const { return node_of_stack_[Index(stack)]; }
  bool HasChildren(NodeId node) const override {
    return (*this)[node].child_count > 0;
  }

 private:
  void Expand(NodeId /*node*/) override {}
  void MergeStacks(const Profile& profile);

  std::vector<NodeId> node_of_stack_;
};

// The top level is the functions that were running, with their self time; a
// node's children are its callers. They are made when first asked for, because
// the whole tree can be as large as all stacks written out. Refers to the
// profile, which must outlive it and stay unchanged.
class InvertedCallTree final : public CallTree {
 public:
  explicit InvertedCallTree(const Profile& profile);

  bool HasChildren(NodeId node) const override {
    return (*this)[node].child_count > 0 || !pending_[Index(node)].empty();
  }

 private:
  // What remains of some samples' stack beyond a node, and their cost.
  struct Remainder {
    StackId stack;
    Cost cost;
  };

  void Expand(NodeId node) override;

  const Profile& profile_;
  std::vector<std::vector<Remainder>> pending_;  // By node, until expanded.
};

}  // namespace tickwell
