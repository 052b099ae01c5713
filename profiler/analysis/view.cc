#include "profiler/analysis/view.h"

#include <algorithm>

#include "profiler/analysis/names.h"
#include "profiler/analysis/transform_url.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

Result<Transform> ResolveNames(const TransformRequest& request,
                               Profile& profile) {
  const TransformSyntax& syntax = SyntaxOf(*request.kind);
  Transform transform = {.kind = syntax.kind};
  if (syntax.uses_implementation) {
    transform.implementation = request.implementation;
  }
  if (syntax.operand == Operand::kPath) {
    Result<Path> path = FindPath(profile, request.operand);
    TW_RETURN_IF_ERROR(path);
    transform.path = std::move(*path);
  } else if (syntax.operand == Operand::kResource) {
    const Result<ResourceId> resource = FindResource(profile, request.operand);
    TW_RETURN_IF_ERROR(resource);
    transform.resource = *resource;
    transform.function = CollapsedFunction(*resource, profile);
  } else {
    const Result<FunctionId> function = FindFunction(profile, request.operand);
    TW_RETURN_IF_ERROR(function);
    transform.function = *function;
  }
  return transform;
}

}  // namespace

std::string FirstBreadcrumb(std::span<const Thread> threads) {
  const bool has_one_name =
      !threads.empty() &&
      std::ranges::all_of(threads, [&](const Thread& other) {
        return ThreadName(other) == ThreadName(threads.front());
      });
  return fmt::format("Complete \"{}\"",
                     has_one_name ? ThreadName(threads.front())
                                  : fmt::format("{} threads", threads.size()));
}

Status KeepLabelsAndStates(const ViewOptions& options, Profile& profile) {
  if (!options.vm_states.empty())
    TW_RETURN_IF_ERROR(KeepVmStates(options.vm_states, profile));
  for (const LabelFilter& label : options.labels) {
    TW_RETURN_IF_ERROR(KeepLabel(label, profile));
  }
  return {};
}

Status SelectSamples(const ViewOptions& options, Profile& profile) {
  if (!options.threads.empty()) {
    TW_RETURN_IF_ERROR(KeepThreads(options.threads, profile));
  }
  if (options.range) TW_RETURN_IF_ERROR(KeepRange(*options.range, profile));
  TW_RETURN_IF_ERROR(KeepLabelsAndStates(options, profile));
  if (!options.keeps_interpreter_frames) FoldInterpreterFrames(profile);
  return {};
}

Result<std::vector<Transform>> ResolveTransforms(const ViewOptions& options,
                                                 Profile& profile) {
  std::vector<Transform> transforms;
  for (const TransformRequest& request : options.transforms) {
    if (request.kind) {
      Result<Transform> transform = ResolveNames(request, profile);
      if (!transform) {
        return Fail("--{}: {}", SyntaxOf(*request.kind).flag,
                    transform.error().message);
      }
      transforms.push_back(std::move(*transform));
    } else {
      const auto parsed = ParseTransformUrl(request.operand, profile);
      if (!parsed) return Fail("--transforms: {}", parsed.error().message);
      transforms.insert(transforms.end(), parsed->begin(), parsed->end());
    }
  }
  return transforms;
}

Result<View> ReshapeStacks(const ViewOptions& options, Profile& profile) {
  Result<std::vector<Transform>> transforms =
      ResolveTransforms(options, profile);
  TW_RETURN_IF_ERROR(transforms);
  View view = {.transforms = std::move(*transforms),
               .implementation = options.implementation,
               .breadcrumbs = {FirstBreadcrumb(profile.threads)}};
  for (const Transform& transform : view.transforms) {
    ApplyTransform(transform, profile);
    view.breadcrumbs.push_back(Breadcrumb(profile, transform));
  }
  KeepImplementation(options.implementation, profile);
  for (const std::string& text : options.searches) KeepMatches(text, profile);
  return view;
}

Result<View> ApplyView(const ViewOptions& options, Profile& profile) {
  TW_RETURN_IF_ERROR(SelectSamples(options, profile));
  return ReshapeStacks(options, profile);
}

}  // namespace tickwell
