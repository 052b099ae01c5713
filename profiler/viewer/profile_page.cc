#include "profiler/viewer/profile_page.h"

#include <fmt/format.h>

#include "profiler/analysis/transform_url.h"
#include "profiler/viewer/profile_payload.h"

namespace tickwell {
namespace {

// Fails as a report would, without taking samples out of the profile.
Status CheckThreadsAndRange(const ViewOptions& view, const Profile& profile) {
  if (view.threads.empty() && !view.range) return {};
  Profile threads_only;
  threads_only.threads = profile.threads;
  if (view.range) TW_RETURN_IF_ERROR(KeepRange(*view.range, threads_only));
  if (view.threads.empty()) return {};
  return KeepThreads(view.threads, threads_only);
}

std::vector<std::string> CommandWords(const char* subcommand,
                                      const PageOptions& options) {
  if (options.inputs.empty()) return {};
  std::vector<std::string> words = {"tickwell", subcommand};
  for (const std::string& input : options.inputs) {
    words.push_back(input.size() > 1 && input[0] == '-' ? "./" + input : input);
  }
  for (const LabelFilter& label : options.view.labels) {
    words.push_back(fmt::format("--label={}={}", label.key, label.value));
  }
  for (const std::string& state : options.view.vm_states)
    words.push_back("--vm-state=" + state);
  return words;
}

// Completes `content`, which says what is particular to the kind of page.
Result<std::string> WritePage(Profile& profile, const PageOptions& options,
                              PageContent content) {
  TW_RETURN_IF_ERROR(CheckThreadsAndRange(options.view, profile));
  content.view = options.view;
  content.file_function_count = profile.functions.size();
  const auto transforms = ResolveTransforms(options.view, profile);
  TW_RETURN_IF_ERROR(transforms);
  content.transform_url = TransformUrl(*transforms);
  content.collapsed_functions.resize(profile.resources.size());
  for (uint32_t id = 1; id < profile.resources.size(); ++id) {
    content.collapsed_functions[id] =
        CollapsedFunction(ResourceId{id}, profile);
  }
  return ProfilePayload(profile, content).ToPage();
}

}  // namespace

std::string ProfileTitle(const Profile& profile, const PageOptions& options) {
  const std::string& title = profile.recording.title;
  return title.empty() ? fmt::format("{}", fmt::join(options.inputs, ", "))
                       : title;
}

Result<std::string> ProfilePage(Profile profile, const PageOptions& options) {
  TW_RETURN_IF_ERROR(KeepLabelsAndStates(options.view, profile));
  PageContent content = {.title = ProfileTitle(profile, options),
                         .command = CommandWords("report", options),
                         .recordings = {profile.recording}};
  if (!options.omits_source) content.sources = ReadSampledSources(profile);
  return WritePage(profile, options, std::move(content));
}

Result<std::string> ComparisonPage(AlignedProfiles aligned,
                                   const PageOptions& options,
                                   const std::string& sample_type,
                                   bool normalizes) {
  TW_RETURN_IF_ERROR(KeepLabelsAndStates(options.view, aligned.profile));
  PageContent content = {
      .title = fmt::format("{}", fmt::join(options.inputs, " → ")),
      .command = CommandWords("diff", options),
      .recordings = {aligned.before_recording, aligned.profile.recording},
      .threads_before = aligned.before_thread_count,
      .normalizes = normalizes,
      .warnings = aligned.warnings};
  if (!sample_type.empty()) {
    content.command.push_back("--sample-type=" + sample_type);
  }
  if (normalizes) content.command.emplace_back("--normalize");
  return WritePage(aligned.profile, options, std::move(content));
}

}  // namespace tickwell
