// Operations that keep a viewer's selected node while its view changes. An
// empty path selects nothing.

#pragma once

#include <optional>

#include "profiler/analysis/call_tree.h"
#include "profiler/analysis/transform.h"

namespace tickwell {

std::optional<NodeId> FindNode(const Path& path, CallTree& tree);

// Where the node at `path` is after the transform: at the node that took its
// time if it was merged or collapsed, and nowhere if it was left out. The path
// is root first, except that kFocusInvertedSubtree takes and gives a path in
// the inverted tree.
Path FollowPath(const Profile& profile, const Transform& transform, Path path);

// The path in the opposite tree: from the leaf of the node's heaviest branch
// back to the node's function.
Path InvertPath(const Path& path, CallTree& tree);

// Without the functions that the filter hides.
Path HideFunctions(const Profile& profile, Implementation implementation,
                   Path path);

// The whole path of a sampled stack that the filter shows as `path`.
Path RestoreFunctions(const Profile& profile, Implementation implementation,
                      const Path& path);

// Whether it calls itself with only hidden frames, or none, in between.
bool CallsItselfDirectly(const Profile& profile, Implementation implementation,
                         FunctionId function);

}  // namespace tickwell
