#include <array>

#include "profiler/analysis/transform.h"

namespace tickwell {
namespace {

// In the order of TransformKind.
constexpr auto kSyntax = std::to_array<TransformSyntax>({
    {TransformKind::kFocusSubtree, Operand::kPath, true, "focus-subtree", "f",
     "Focus Node", "Keep the stacks that start with a;b;c, rooted at c"},
    {TransformKind::kFocusInvertedSubtree, Operand::kPath, true,
     "focus-inverted-subtree", "f", "Focus Node",
     "Keep the stacks that end with this path, given leaf first"},
    {TransformKind::kFocusFunction, Operand::kFunction, false, "focus-function",
     "ff", "Focus", "Keep the stacks that have this function, rooted at it"},
    {TransformKind::kMergeCallNode, Operand::kPath, true, "merge-call-node",
     "mcn", "Merge Node", "Merge the node at this path into its caller"},
    {TransformKind::kMergeFunction, Operand::kFunction, false, "merge-function",
     "mf", "Merge", "Merge this function into its callers"},
    {TransformKind::kDropFunction, Operand::kFunction, false, "drop-function",
     "df", "Drop", "Drop the samples that have this function"},
    {TransformKind::kCollapseResource, Operand::kResource, true,
     "collapse-resource", "cr", "Collapse",
     "Make each run of frames from this library or script one frame"},
    {TransformKind::kCollapseDirectRecursion, Operand::kFunction, true,
     "collapse-direct-recursion", "drec", "Collapse recursion",
     "Make each run of this function one frame"},
    {TransformKind::kCollapseRecursion, Operand::kFunction, false,
     "collapse-recursion", "rec", "Collapse all recursion",
     "Make everything from its outermost to its innermost call one frame"},
    {TransformKind::kCollapseFunctionSubtree, Operand::kFunction, false,
     "collapse-function-subtree", "cfs", "Collapse subtree",
     "Count everything that this function calls as its self time"},
});

}  // namespace

std::span<const TransformSyntax> AllTransformSyntax() { return kSyntax; }

const TransformSyntax& SyntaxOf(TransformKind kind) {
  return kSyntax[Index(kind)];
}

std::string Breadcrumb(const Profile& profile, const Transform& transform) {
  const TransformSyntax& syntax = SyntaxOf(transform.kind);
  const FunctionId subject = syntax.operand == Operand::kPath
                                 ? transform.path.back()
                                 : transform.function;
  return std::string(syntax.breadcrumb)
      .append(": ")
      .append(profile.strings[profile.functions[subject].name]);
}

}  // namespace tickwell
