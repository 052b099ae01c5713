#include "profiler/analysis/paths.h"

#include <algorithm>

#include "profiler/analysis/stacks.h"

namespace tickwell {
namespace {

// Where in `path` the transform's own path ends; path.end() if it does not.
Path::iterator FindEndOfMatch(const Profile& profile,
                              const Transform& transform, Path& path) {
  size_t matched = 0;
  for (auto place = path.begin(); place != path.end(); ++place) {
    if (*place == transform.path[matched]) {
      if (++matched == transform.path.size()) return place;
    } else if (IsShown(profile, *place, transform.implementation)) {
      break;
    }
  }
  return path.end();
}

Path FollowMergedNode(const Profile& profile, const Transform& transform,
                      Path path) {
  const auto node = FindEndOfMatch(profile, transform, path);
  const FunctionId merged = transform.path.back();
  const auto run_end = std::find_if(node, path.end(), [&](FunctionId function) {
    return function != merged &&
           IsShown(profile, function, transform.implementation);
  });
  path.erase(std::remove(node, run_end, merged), run_end);
  return path;
}

Path FollowCollapsedRuns(const Profile& profile, const Transform& transform,
                         const Path& path) {
  Path collapsed;
  bool in_run = false;
  for (const FunctionId function : path) {
    const bool is_member =
        transform.kind == TransformKind::kCollapseResource
            ? profile.functions[function].resource == transform.resource
            : function == transform.function;
    if (in_run &&
        (is_member || !IsShown(profile, function, transform.implementation))) {
      continue;
    }
    in_run = is_member;
    collapsed.push_back(is_member ? transform.function : function);
  }
  return collapsed;
}

Path PathOfStack(const Profile& profile, StackId stack) {
  Path path;
  for (; stack != StackId::kEmpty; stack = profile.stacks.parent(stack)) {
    path.push_back(FunctionOf(profile, stack));
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace

std::optional<NodeId> FindNode(const Path& path, CallTree& tree) {
  NodeId node = NodeId::kRoot;
  for (const FunctionId function : path) {
    const std::vector<NodeId> children = tree.Children(node);
    const auto child = std::ranges::find_if(
        children, [&](NodeId id) { return tree[id].function == function; });
    if (child == children.end()) return std::nullopt;
    node = *child;
  }
  return node;
}

Path FollowPath(const Profile& profile, const Transform& transform, Path path) {
  const auto outermost = std::ranges::find(path, transform.function);
  const bool has_function = outermost != path.end();
  switch (transform.kind) {
    case TransformKind::kFocusSubtree:
    case TransformKind::kFocusInvertedSubtree:
      return {FindEndOfMatch(profile, transform, path), path.end()};
    case TransformKind::kFocusFunction:
      return {outermost, path.end()};
    case TransformKind::kMergeCallNode:
      return FollowMergedNode(profile, transform, std::move(path));
    case TransformKind::kMergeFunction:
      std::erase(path, transform.function);
      break;
    case TransformKind::kDropFunction:
      if (has_function) path.clear();
      break;
    case TransformKind::kCollapseResource:
    case TransformKind::kCollapseDirectRecursion:
      return FollowCollapsedRuns(profile, transform, path);
    case TransformKind::kCollapseRecursion:
      if (has_function) {
        const auto innermost =
            std::find(path.rbegin(), path.rend(), transform.function);
        path.erase(outermost + 1, innermost.base());
      }
      break;
    case TransformKind::kCollapseFunctionSubtree:
      if (has_function) path.erase(outermost + 1, path.end());
      break;
  }
  return path;
}

Path InvertPath(const Path& path, CallTree& tree) {
  std::optional<NodeId> node = FindNode(path, tree);
  if (!node || path.empty()) return {};
  Path inverted = {path.back()};
  while (tree.HasChildren(*node)) {
    node = tree.Children(*node).front();
    inverted.push_back(tree[*node].function);
  }
  std::ranges::reverse(inverted);
  return inverted;
}

Path HideFunctions(const Profile& profile, Implementation implementation,
                   Path path) {
  std::erase_if(path, [&](FunctionId function) {
    return !IsShown(profile, function, implementation);
  });
  return path;
}

Path RestoreFunctions(const Profile& profile, Implementation implementation,
                      const Path& path) {
  const std::vector<uint8_t> sampled = SampledStacks(profile);
  // How many of the path's functions each stack has matched; all if it failed.
  std::vector<uint32_t> matched(sampled.size(), path.size());
  matched[0] = 0;
  for (uint32_t row = 1; row < sampled.size(); ++row) {
    const StackId stack{row};
    const uint32_t before = matched[Index(profile.stacks.parent(stack))];
    if (!sampled[row] || before == path.size()) continue;
    const FunctionId function = FunctionOf(profile, stack);
    if (function == path[before]) {
      matched[row] = before + 1;
      if (matched[row] == path.size()) return PathOfStack(profile, stack);
    } else if (!IsShown(profile, function, implementation)) {
      matched[row] = before;
    }
  }
  return {};
}

bool CallsItselfDirectly(const Profile& profile, Implementation implementation,
                         FunctionId function) {
  const std::vector<uint8_t> sampled = SampledStacks(profile);
  std::vector<bool> ends_in_function(sampled.size());
  for (uint32_t row = 1; row < sampled.size(); ++row) {
    if (!sampled[row]) continue;
    const StackId stack{row};
    const bool follows = ends_in_function[Index(profile.stacks.parent(stack))];
    const FunctionId callee = FunctionOf(profile, stack);
    if (callee == function && follows) return true;
    ends_in_function[row] =
        callee == function ||
        (follows && !IsShown(profile, callee, implementation));
  }
  return false;
}

}  // namespace tickwell
