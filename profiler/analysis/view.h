// A view is what the user asked to see of a profile. It is made in this order:
// choose samples, fold the interpreter's frames, transform, filter by
// implementation, search.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/analysis/filters.h"
#include "profiler/analysis/transform.h"
#include "profiler/base/result.h"

namespace tickwell {

// A transform as it was typed, before its names are looked up.
struct TransformRequest {
  std::optional<TransformKind> kind;  // If absent, `operand` is the URL form.
  std::string operand;
  Implementation implementation = Implementation::kCombined;
};

struct ViewOptions {
  std::vector<std::string> threads;  // Any of these; all if there are none.
  std::optional<TimeRange> range;
  std::vector<LabelFilter> labels;     // All of these.
  std::vector<std::string> vm_states;  // Any of these; all if there are none.
  std::vector<std::string> thread_states;  // Likewise; see ParseThreadState.
  bool keeps_interpreter_frames = false;
  std::vector<TransformRequest> transforms;
  Implementation implementation = Implementation::kCombined;
  std::vector<std::string> searches;  // All of these.
};

// What was done to a profile, for display.
struct View {
  std::vector<Transform> transforms;
  Implementation implementation = Implementation::kCombined;
  // `Complete "thread name"`, then one for each transform.
  std::vector<std::string> breadcrumbs;
};

// `Complete "main"`, or `Complete "3 threads"` if their names differ.
std::string FirstBreadcrumb(std::span<const Thread> threads);

// A filter leaves a trace in the recording, so that what is saved or shown
// later does not pass for the whole. It is a counter that is no loss. Its name
// is such as "filter.label:tenant=acme", and its description "--label
// tenant=acme".
void RecordFilter(std::string_view flag, std::string_view value,
                  Recording& recording);
bool IsFilterRecord(const Counter& counter);
// Those descriptions.
std::vector<std::string> RecordedFilters(const Recording& recording);

// `vm_states` is what FindVmStates gives for the options' names.
Status KeepLabelsAndStates(const ViewOptions& options,
                           std::span<const StringId> vm_states,
                           Profile& profile);

// The steps that leave the call tree's shape to the user: threads, range,
// labels, VM and thread states, and the interpreter's frames.
Status SelectSamples(const ViewOptions& options, Profile& profile);

// Looks the transforms' names up, without applying them. Adds the functions of
// collapsed resources to `profile`.
Result<std::vector<Transform>> ResolveTransforms(const ViewOptions& options,
                                                 Profile& profile);

// The remaining steps: transforms, implementation filter and search.
Result<View> ReshapeStacks(const ViewOptions& options, Profile& profile);

// SelectSamples, then ReshapeStacks.
Result<View> ApplyView(const ViewOptions& options, Profile& profile);

}  // namespace tickwell
