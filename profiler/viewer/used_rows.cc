#include "profiler/viewer/used_rows.h"

#include "profiler/analysis/stacks.h"

namespace tickwell {
namespace {

std::vector<bool> UsedFunctions(const Profile& profile,
                                std::span<const Transform> transforms) {
  std::vector<bool> used = SampledFunctions(profile);
  for (const Transform& transform : transforms) {
    for (const FunctionId function : transform.path)
      used[Index(function)] = true;
    if (transform.path.empty()) used[Index(transform.function)] = true;
  }
  return used;
}

}  // namespace

UsedRows FindUsedRows(const Profile& profile,
                      std::span<const Transform> transforms, bool is_filtered) {
  UsedRows used = {std::vector<bool>(profile.strings.size()),
                   std::vector<bool>(profile.label_sets.size())};
  const auto use = [&](StringId text) { used.strings[Index(text)] = true; };
  for (const Thread& thread : profile.threads) {
    for (const StringId state : thread.samples.vm_states) use(state);
    for (const LabelSetId set : thread.samples.labels) {
      used.label_sets[Index(set)] = true;
    }
  }
  for (uint32_t set = 0; set < used.label_sets.size(); ++set) {
    if (!used.label_sets[set]) continue;
    for (const Label& label : profile.label_sets[LabelSetId{set}]) {
      use(label.key);
      use(label.value);
    }
  }
  const std::vector<bool> functions =
      is_filtered ? UsedFunctions(profile, transforms)
                  : std::vector<bool>(profile.functions.size(), true);
  for (uint32_t id = 0; id < functions.size(); ++id) {
    if (!functions[id]) continue;
    const Function& function = profile.functions[FunctionId{id}];
    use(function.name);
    use(function.file);
    use(profile.resources[function.resource].name);
  }
  return used;
}

}  // namespace tickwell
