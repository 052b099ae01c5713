#include "profiler/viewer/profile_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "profiler/analysis/thread_states.h"
#include "profiler/analysis/transform_url.h"
#include "profiler/model/naming.h"
#include "profiler/viewer/joined_types.h"
#include "profiler/viewer/profile_payload.h"

namespace tickwell {
namespace {

// Fails as a report would, without taking samples out of the profile.
Status CheckRange(const ViewOptions& view, const Profile& profile) {
  if (!view.range) return {};
  Profile threads_only;
  threads_only.default_weight = profile.default_weight;
  threads_only.threads = profile.threads;
  return KeepRange(*view.range, threads_only);
}

// The page knows threads by their names and ids, so a glob is spelled out.
Result<std::vector<std::string>> ExactThreadNames(const ViewOptions& view,
                                                  const Profile& profile) {
  std::vector<std::string> exact;
  for (const std::string& name : view.threads) {
    const Result<std::vector<bool>> chosen = ChooseThreads({&name, 1}, profile);
    TW_RETURN_IF_ERROR(chosen);
    for (size_t i = 0; i < chosen->size(); ++i) {
      if (!(*chosen)[i]) continue;
      const Thread& thread = profile.threads[i];
      exact.push_back(name == std::to_string(thread.tid) ? name
                                                         : ThreadName(thread));
    }
  }
  std::ranges::sort(exact);
  exact.erase(std::unique(exact.begin(), exact.end()), exact.end());
  return exact;
}

std::vector<bool> IdleInWallTime(Profile& profile) {
  const auto& types = profile.weight_types;
  const size_t wall =
      std::ranges::find(types, "wall", &WeightType::type) - types.begin();
  if (wall == types.size()) return std::vector<bool>(profile.threads.size());
  const size_t chosen = std::exchange(profile.default_weight, wall);
  std::vector<bool> idle = IdleThreads(profile);
  profile.default_weight = chosen;
  return idle;
}

// Applies the filters that the page's reader cannot undo. A thread that they
// leave nothing of goes too, unless the view names it.
Status LeaveSamplesOut(Profile& profile, PageContent& content) {
  const ViewOptions& view = content.view;
  const auto vm_states = FindVmStates(profile, view.vm_states);
  TW_RETURN_IF_ERROR(vm_states);
  TW_RETURN_IF_ERROR(
      KeepLabelsAndStates({.labels = view.labels, .vm_states = view.vm_states},
                          *vm_states, profile));
  std::vector<Thread> threads;
  std::vector<bool> idle;
  size_t threads_before = 0;
  for (size_t i = 0; i < profile.threads.size(); ++i) {
    Thread& thread = profile.threads[i];
    const bool is_named =
        std::ranges::count(view.threads, ThreadName(thread)) > 0 ||
        std::ranges::count(view.threads, std::to_string(thread.tid)) > 0;
    if (thread.samples.size() == 0 && thread.markers.empty() && !is_named)
      continue;
    threads.push_back(std::move(thread));
    idle.push_back(content.idle_threads[i]);
    threads_before += i < content.threads_before;
  }
  profile.threads = std::move(threads);
  content.idle_threads = std::move(idle);
  content.threads_before = threads_before;
  return {};
}

std::vector<std::string> CommandWords(const char* subcommand,
                                      const PageOptions& options) {
  if (options.inputs.empty()) return {};
  std::vector<std::string> words = {"tickwell", subcommand};
  for (const std::string& input : options.inputs) {
    words.push_back(input.size() > 1 && input[0] == '-' ? "./" + input : input);
  }
  return words;
}

// Completes `content`, which says what is particular to the kind of page.
Result<std::string> WritePage(Profile& profile, const PageOptions& options,
                              PageContent content) {
  TW_RETURN_IF_ERROR(CheckRange(options.view, profile));
  auto threads = ExactThreadNames(options.view, profile);
  TW_RETURN_IF_ERROR(threads);
  content.view = options.view;
  content.view.threads = std::move(*threads);
  content.idle_threads = IdleInWallTime(profile);
  const bool is_filtered =
      !options.view.labels.empty() || !options.view.vm_states.empty();
  if (is_filtered) TW_RETURN_IF_ERROR(LeaveSamplesOut(profile, content));
  content.recordings.push_back(profile.recording);
  if (content.recordings.size() == 1 && !options.omits_source) {
    content.sources = ReadSampledSources(profile);
  }
  content.file_function_count = profile.functions.size();
  const auto transforms = ResolveTransforms(options.view, profile);
  TW_RETURN_IF_ERROR(transforms);
  content.transform_url = TransformUrl(*transforms);
  content.collapsed_functions.resize(profile.resources.size());
  for (uint32_t id = 1; id < profile.resources.size(); ++id) {
    content.collapsed_functions[id] =
        CollapsedFunction(ResourceId{id}, profile);
  }
  content.used = FindUsedRows(profile, *transforms, is_filtered);
  return ProfilePayload(profile, content).ToPage();
}

}  // namespace

std::string ProfileTitle(const Profile& profile, const PageOptions& options) {
  const std::string& title = profile.recording.title;
  return title.empty() ? fmt::format("{}", fmt::join(options.inputs, ", "))
                       : title;
}

Result<std::string> ProfilePage(Profile profile, const PageOptions& options) {
  return WritePage(profile, options,
                   {.title = ProfileTitle(profile, options),
                    .command = CommandWords("report", options)});
}

Result<std::string> ComparisonPage(AlignedProfiles aligned,
                                   const PageOptions& options,
                                   const std::string& sample_type,
                                   bool normalizes,
                                   std::vector<AlignedProfiles> other_types) {
  auto variance_columns = JoinTypes(aligned, std::move(other_types));
  PageContent content = {
      .title = fmt::format("{}", fmt::join(options.inputs, " → ")),
      .command = CommandWords("diff", options),
      .recordings = {aligned.before_recording},
      .threads_before = aligned.before_thread_count,
      .normalizes = normalizes,
      .variance_columns = std::move(variance_columns),
      .warnings = aligned.warnings};
  if (RecordedFilters(aligned.before_recording) !=
      RecordedFilters(aligned.profile.recording)) {
    content.warnings.emplace_back(
        "the sides were saved with different filters, which Details lists");
  }
  // Of several, the page names the one that it shows.
  if (!sample_type.empty() && content.variance_columns.size() == 1) {
    content.command.push_back("--sample-type=" + sample_type);
  }
  for (const LabelFilter& label : options.view.labels)
    RecordFilter("label", label.key + "=" + label.value, content.recordings[0]);
  for (const std::string& state : options.view.vm_states)
    RecordFilter("vm-state", state, content.recordings[0]);
  if (normalizes) content.command.emplace_back("--normalize");
  return WritePage(aligned.profile, options, std::move(content));
}

}  // namespace tickwell
