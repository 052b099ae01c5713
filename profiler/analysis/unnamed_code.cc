#include "profiler/analysis/unnamed_code.h"

#include <fmt/core.h>

#include "profiler/analysis/short_names.h"
#include "profiler/analysis/stacks.h"

namespace tickwell {
namespace {

// By function id. Empty if there is nothing to group.
std::vector<bool> UnnamedInLibraries(const Profile& profile) {
  std::vector<bool> unnamed;
  for (uint32_t id = 0; id < profile.functions.size(); ++id) {
    if (profile.functions[FunctionId{id}].resource != ResourceId::kNone &&
        LibraryOfUnnamed(profile, FunctionId{id})) {
      unnamed.resize(profile.functions.size());
      unnamed[id] = true;
    }
  }
  return unnamed;
}

FunctionId GroupUnder(FunctionId caller, Profile& profile) {
  const Function named = profile.functions[caller];
  const std::string name = fmt::format("[unnamed code under {}]",
                                       ShortName(profile.strings[named.name]));
  return profile.functions.Intern(
      {.name = profile.strings.Intern(name), .resource = named.resource});
}

}  // namespace

std::optional<std::string_view> LibraryOfUnnamed(const Profile& profile,
                                                 FunctionId function) {
  const Function& row = profile.functions[function];
  const std::string_view name = profile.strings[row.name];
  const size_t plus = name.rfind("+0x");
  if (row.kind != FunctionKind::kNative || plus == std::string_view::npos ||
      name.find_first_not_of("0123456789abcdef", plus + 3) !=
          std::string_view::npos) {
    return std::nullopt;
  }
  return name.substr(0, plus);
}

void GroupUnnamedCode(std::optional<FunctionId> kept, Profile& profile) {
  const std::vector<bool> unnamed = UnnamedInLibraries(profile);
  if (unnamed.empty()) return;
  const auto resource = [&](FunctionId function) {
    return profile.functions[function].resource;
  };
  // The state says that the stack ends in a group.
  RewriteStacks(profile, [&](Rewritten caller, FrameId id, StackDraft& draft) {
    const Frame frame = profile.frames[id];
    const auto as_it_is = [&] {
      return Rewritten{draft.Add(caller.stack, id)};
    };
    if (caller.stack == StackId::kEmpty || !unnamed[Index(frame.function)] ||
        frame.function == kept) {
      return as_it_is();
    }
    const FunctionId outer = profile.frames[draft.frame(caller.stack)].function;
    if (resource(outer) != resource(frame.function)) return as_it_is();
    if (caller.state != 0) return caller;
    if (unnamed[Index(outer)]) return as_it_is();
    const FrameId group =
        profile.frames.Intern({.function = GroupUnder(outer, profile),
                               .category = frame.category,
                               .subcategory = frame.subcategory});
    return Rewritten{draft.Add(caller.stack, group), 1};
  });
}

}  // namespace tickwell
