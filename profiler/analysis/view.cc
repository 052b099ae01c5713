#include "profiler/analysis/view.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "profiler/analysis/names.h"
#include "profiler/analysis/transform_url.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

constexpr std::string_view kFilterPrefix = "filter.";

std::string SpellRange(const TimeRange& range) {
  const auto bound = [](double seconds) {
    return std::isinf(seconds) ? "" : fmt::format("{}", seconds);
  };
  return bound(range.from_seconds) + "," + bound(range.to_seconds);
}

void RecordFilters(std::string_view flag, std::span<const std::string> values,
                   Profile& profile) {
  for (const std::string& value : values) {
    RecordFilter(flag, value, profile.recording);
  }
}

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
  // A recording has a thread once for its time, and again for its allocations.
  std::set<std::tuple<uint64_t, uint64_t, std::string_view>> distinct;
  size_t count = 0;
  for (const Thread& thread : threads)
    count += thread.tid == 0 ||
             distinct.emplace(thread.pid, thread.tid, thread.name).second;
  return fmt::format("Complete \"{}\"", has_one_name
                                            ? ThreadName(threads.front())
                                            : fmt::format("{} threads", count));
}

void RecordFilter(std::string_view flag, std::string_view value,
                  Recording& recording) {
  // The value is in the name, since a merge keeps one counter of each name.
  Counter record = {fmt::format("{}{}", kFilterPrefix, flag),
                    fmt::format("--{}", flag), 1, false};
  if (!value.empty()) {
    record.name += fmt::format(":{}", value);
    record.description += fmt::format(" {}", value);
  }
  if (std::ranges::count(recording.counters, record.name, &Counter::name) == 0)
    recording.counters.push_back(std::move(record));
}

bool IsFilterRecord(const Counter& counter) {
  return !counter.is_loss && counter.name.starts_with(kFilterPrefix);
}

std::vector<std::string> RecordedFilters(const Recording& recording) {
  std::vector<std::string> filters;
  for (const Counter& counter : recording.counters) {
    if (IsFilterRecord(counter)) filters.push_back(counter.description);
  }
  return filters;
}

Status KeepLabelsAndStates(const ViewOptions& options,
                           std::span<const StringId> vm_states,
                           Profile& profile) {
  if (!options.vm_states.empty()) {
    KeepVmStates(vm_states, profile);
    RecordFilters("vm-state", options.vm_states, profile);
  }
  for (const LabelFilter& label : options.labels) {
    TW_RETURN_IF_ERROR(KeepLabel(label, profile));
    RecordFilter("label", label.key + "=" + label.value, profile.recording);
  }
  if (!options.thread_states.empty()) {
    KeepThreadStates(options.thread_states, profile);
    RecordFilters("thread-state", options.thread_states, profile);
  }
  return {};
}

Status SelectSamples(const ViewOptions& options, Profile& profile) {
  // First, since it is no mistake if the chosen threads or range lack a state.
  const auto vm_states = FindVmStates(profile, options.vm_states);
  TW_RETURN_IF_ERROR(vm_states);
  if (!options.threads.empty()) {
    TW_RETURN_IF_ERROR(KeepThreads(options.threads, profile));
    RecordFilters("thread", options.threads, profile);
  }
  if (options.range) {
    TW_RETURN_IF_ERROR(KeepRange(*options.range, profile));
    RecordFilter("range", SpellRange(*options.range), profile.recording);
  }
  TW_RETURN_IF_ERROR(KeepLabelsAndStates(options, *vm_states, profile));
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
  RecordFilters("search", options.searches, profile);
  return view;
}

Result<View> ApplyView(const ViewOptions& options, Profile& profile) {
  TW_RETURN_IF_ERROR(SelectSamples(options, profile));
  return ReshapeStacks(options, profile);
}

}  // namespace tickwell
