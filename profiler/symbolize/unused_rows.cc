#include "profiler/symbolize/unused_rows.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace tickwell {
namespace {

// Copies each row when it is first asked for.
class RowCopier {
 public:
  RowCopier(const Profile& from, Profile& to)
      : from_(from),
        to_(to),
        strings_(from.strings.size()),
        modules_(from.modules.size()),
        frames_(from.frames.size()),
        stacks_(from.stacks.size()),
        label_sets_(from.label_sets.size()) {
    stacks_[0] = StackId::kEmpty;
  }

  StringId Copy(StringId id) {
    std::optional<StringId>& copy = strings_[Index(id)];
    if (!copy) copy = to_.strings.Intern(from_.strings[id]);
    return *copy;
  }

  ModuleId Copy(ModuleId id) {
    std::optional<ModuleId>& copy = modules_[Index(id)];
    if (copy) return *copy;
    Module module = from_.modules[id];
    module.path = Copy(module.path);
    module.build_id = Copy(module.build_id);
    return *(copy = to_.modules.Intern(module));
  }

  FunctionId Copy(FunctionId id) {
    Function function = from_.functions[id];
    Resource resource = from_.resources[function.resource];
    resource.name = Copy(resource.name);
    function.resource = to_.resources.Intern(resource);
    function.name = Copy(function.name);
    function.file = Copy(function.file);
    return to_.functions.Intern(function);
  }

  FrameId Copy(FrameId id) {
    std::optional<FrameId>& copy = frames_[Index(id)];
    if (copy) return *copy;
    Frame frame = from_.frames[id];
    frame.function = Copy(frame.function);
    frame.subcategory = Copy(frame.subcategory);
    frame.module = Copy(frame.module);
    return *(copy = to_.frames.Intern(frame));
  }

  StackId Copy(StackId id) {
    for (; !stacks_[Index(id)]; id = from_.stacks.parent(id)) {
      path_.push_back(id);
    }
    StackId copy = *stacks_[Index(id)];
    for (; !path_.empty(); path_.pop_back()) {
      copy = to_.stacks.Intern(copy, Copy(from_.stacks.frame(path_.back())));
      stacks_[Index(path_.back())] = copy;
    }
    return copy;
  }

  LabelSetId Copy(LabelSetId id) {
    std::optional<LabelSetId>& copy = label_sets_[Index(id)];
    if (copy) return *copy;
    LabelSet labels = from_.label_sets[id];
    for (Label& label : labels) label = {Copy(label.key), Copy(label.value)};
    std::stable_sort(labels.begin(), labels.end(),
                     [](Label a, Label b) { return a.key < b.key; });
    return *(copy = to_.label_sets.Intern(labels));
  }

 private:
  const Profile& from_;
  Profile& to_;
  std::vector<std::optional<StringId>> strings_;
  std::vector<std::optional<ModuleId>> modules_;
  std::vector<std::optional<FrameId>> frames_;
  std::vector<std::optional<StackId>> stacks_;
  std::vector<std::optional<LabelSetId>> label_sets_;
  std::vector<StackId> path_;
};

}  // namespace

Profile DropUnusedRows(Profile profile) {
  Profile result;
  result.weight_types = std::move(profile.weight_types);
  result.default_weight = profile.default_weight;
  result.threads = std::move(profile.threads);
  result.recording = std::move(profile.recording);
  RowCopier copier(profile, result);
  for (Thread& thread : result.threads) {
    for (StackId& id : thread.samples.stacks) id = copier.Copy(id);
    for (StringId& id : thread.samples.vm_states) id = copier.Copy(id);
    for (LabelSetId& id : thread.samples.labels) id = copier.Copy(id);
    for (Marker& marker : thread.markers) {
      marker.name = copier.Copy(marker.name);
      marker.detail = copier.Copy(marker.detail);
    }
  }
  return result;
}

}  // namespace tickwell
