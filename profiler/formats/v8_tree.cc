#include "profiler/formats/v8_tree.h"

#include "profiler/formats/reading.h"

namespace tickwell {

void V8Tree::AddNode(Json json, std::optional<Json> id, size_t parent) {
  if (id && !rows_by_id_.try_emplace(id->Integer(), nodes_.size()).second) {
    id->Reject(fmt::format("there is more than one node {}", id->Integer()));
  }
  nodes_.push_back({json, parent});
}

void V8Tree::AddNested(Json head) {
  AddNode(head, head.Find("id"), kNoParent);
  for (size_t row = 0; row < nodes_.size(); ++row) {
    if (const auto children = nodes_[row].json.Find("children")) {
      children->ForEach(
          [&](Json child) { AddNode(child, child.Find("id"), row); });
    }
  }
}

void V8Tree::AddFlat(Json nodes) {
  is_flat_ = true;
  nodes.ForEach([&](Json json) { AddNode(json, json["id"], kNoParent); });
}

std::optional<size_t> V8Tree::FindRow(Json id) const {
  const auto slot = rows_by_id_.find(id.Integer());
  if (slot == rows_by_id_.end()) return std::nullopt;
  return slot->second;
}

size_t V8Tree::RowOf(Json id) const {
  const std::optional<size_t> row = FindRow(id);
  if (!row) id.Reject(fmt::format("there is no node {}", id.Integer()));
  return *row;
}

void V8Tree::LinkByIds() {
  const auto link = [&](size_t parent, size_t child, Json where) {
    if (nodes_[child].parent != kNoParent && nodes_[child].parent != parent) {
      where.Reject(fmt::format("node {} has two parents, or is in a cycle",
                               node(child)["id"].Integer()));
    }
    nodes_[child].parent = parent;
  };
  for (size_t row = 0; row < nodes_.size(); ++row) {
    if (const auto id = node(row).Find("parent")) link(RowOf(*id), row, *id);
    if (const auto children = node(row).Find("children")) {
      children->ForEach([&](Json id) { link(row, RowOf(id), id); });
    }
  }
}

// Nodes come in any order.
void V8Tree::Finish() {
  if (is_flat_) LinkByIds();
  std::vector<size_t> path;
  for (size_t first = 0; first < nodes_.size(); ++first) {
    size_t row = first;
    for (; row != kNoParent && !nodes_[row].stack; row = nodes_[row].parent) {
      if (path.size() == nodes_.size()) {
        node(row).Reject("the node is its own ancestor: a cycle");
      }
      path.push_back(row);
    }
    StackId stack = row == kNoParent ? StackId::kEmpty : *nodes_[row].stack;
    for (; !path.empty(); path.pop_back()) {
      Node& callee = nodes_[path.back()];
      stack = *(callee.stack = InternNode(stack, callee));
    }
  }
}

StackId V8Tree::InternNode(StackId caller, const Node& node) {
  const std::optional<Json> call_frame = node.json.Find("callFrame");
  const Json call = call_frame.value_or(node.json);
  const std::string_view name = call["functionName"].String();
  if (node.parent == kNoParent && name == "(root)") return StackId::kEmpty;

  // Lines counted from 1 until they moved into "callFrame".
  const int base = call_frame || is_flat_ ? 1 : 0;
  const std::string_view url =
      call.StringOrEmpty(call.Find("url") ? "url" : "scriptName");
  Function function = {
      .name = profile_.strings.Intern(name.empty() ? "(anonymous)" : name),
      .file = profile_.strings.Intern(PathOfScript(url)),
      .line = ToUint32(call.NumberOr("lineNumber", -1) + base),
      .column = ToUint32(call.NumberOr("columnNumber", -1) + base)};
  const bool is_script =
      function.file != StringId::kEmpty || function.line != 0;
  function.kind = is_script ? FunctionKind::kScript : FunctionKind::kBuiltin;
  function.resource = profile_.resources.Intern({.name = function.file});
  Frame frame = FrameOfFunction(profile_.functions.Intern(function), profile_);
  if (name == "(idle)") frame.category = Category::kIdle;
  if (name == "(garbage collector)") frame.category = Category::kGc;
  return profile_.stacks.Intern(caller, profile_.frames.Intern(frame));
}

StackId V8Tree::StackAt(size_t row, uint32_t line) {
  const StackId stack = *nodes_[row].stack;
  if (line == 0 || stack == StackId::kEmpty) return stack;
  Frame frame = profile_.frames[profile_.stacks.frame(stack)];
  frame.line = line;
  return profile_.stacks.Intern(profile_.stacks.parent(stack),
                                profile_.frames.Intern(frame));
}

}  // namespace tickwell
