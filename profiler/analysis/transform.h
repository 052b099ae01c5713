// Call-tree transforms; docs/transforms.md says what each means.
//
// A transform changes a profile's stacks and samples, and may add frames. Ids
// of functions and resources stay valid, so transforms can be made against one
// profile and then applied in turn. Stack ids do not.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/analysis/implementation.h"
#include "profiler/model/profile.h"

namespace tickwell {

enum class TransformKind : uint8_t {
  kFocusSubtree,
  kFocusInvertedSubtree,
  kFocusFunction,
  kMergeCallNode,
  kMergeFunction,
  kDropFunction,
  kCollapseResource,
  kCollapseDirectRecursion,
  kCollapseRecursion,
  kCollapseFunctionSubtree,
};

// Functions from the root of a tree, which in an inverted tree is the leaf.
using Path = std::vector<FunctionId>;

struct Transform {
  TransformKind kind = {};
  // The filter under which a path or a run is matched.
  Implementation implementation = Implementation::kCombined;
  Path path;  // Never empty in the kinds that take one.
  // For kCollapseResource, the result of CollapsedFunction.
  FunctionId function = {};
  ResourceId resource = ResourceId::kNone;
  bool operator==(const Transform&) const = default;
};

enum class Operand : uint8_t { kPath, kFunction, kResource };

// How a kind of transform is written and shown.
struct TransformSyntax {
  TransformKind kind;
  Operand operand;
  bool uses_implementation;
  std::string_view flag;  // Without the dashes.
  std::string_view url_key;
  std::string_view breadcrumb;
  std::string_view help;
};
std::span<const TransformSyntax> AllTransformSyntax();
const TransformSyntax& SyntaxOf(TransformKind kind);

// The function that stands for a collapsed resource, added on first use.
FunctionId CollapsedFunction(ResourceId resource, Profile& profile);

// Takes time linear in the stacks and samples. Only kFocusInvertedSubtree
// multiplies that, by at most the length of its path.
void ApplyTransform(const Transform& transform, Profile& profile);

// "Focus Node: name".
std::string Breadcrumb(const Profile& profile, const Transform& transform);

}  // namespace tickwell
