// V8Tree reads the call tree that V8's CPU profiles, heap profiles and trace
// events have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profiler/formats/json.h"

namespace tickwell {

class V8Tree {
 public:
  explicit V8Tree(Profile& profile) : profile_(profile) {}

  // `head` is a node that holds its children.
  void AddNested(Json head);
  // An array of nodes that name their children or their parent by id.
  void AddFlat(Json nodes);
  // Makes the stacks, once all nodes have been added.
  void Finish();

  size_t size() const { return nodes_.size(); }
  size_t RowOf(Json id) const;
  std::optional<size_t> FindRow(Json id) const;
  Json node(size_t row) const { return nodes_[row].json; }
  // The node's stack, with `line` as the running line of its leaf.
  StackId StackAt(size_t row, uint32_t line = 0);

 private:
  static constexpr size_t kNoParent = SIZE_MAX;

  struct Node {
    Json json;
    size_t parent = kNoParent;
    std::optional<StackId> stack;
  };

  void AddNode(Json json, std::optional<Json> id, size_t parent);
  void LinkByIds();
  StackId InternNode(StackId caller, const Node& node);

  Profile& profile_;
  bool is_flat_ = false;
  std::vector<Node> nodes_;
  Map<int64_t, size_t, "V8 nodes"> rows_by_id_;
};

}  // namespace tickwell
