#include "profiler/report/function_labels.h"

#include <algorithm>

#include "profiler/analysis/short_names.h"
#include "profiler/report/text.h"

namespace tickwell {

FunctionLabels::FunctionLabels(const Profile& profile,
                               const std::vector<FunctionId>& shortened)
    : profile_(profile) {
  std::vector<StringId> names;
  for (const FunctionId id : shortened) {
    const Function& function = profile.functions[id];
    if (function.kind != FunctionKind::kScript) names.push_back(function.name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());

  for (const NameDetail detail : kNameDetails) {
    Map<std::string, size_t, "uses of short names"> uses;
    for (const StringId name : names) {
      ++uses[ShortName(profile.strings[name], detail)];
    }
    std::erase_if(names, [&](StringId name) {
      std::string text = ShortName(profile.strings[name], detail);
      if (uses[text] > 1) return false;
      short_names_.try_emplace(Index(name), std::move(text));
      return true;
    });
  }
}

std::string FunctionLabels::Name(FunctionId function) const {
  const Function& row = profile_.functions[function];
  const auto found = short_names_.find(Index(row.name));
  if (found == short_names_.end() || row.kind == FunctionKind::kScript) {
    return Printable(profile_.strings[row.name]);
  }
  return Printable(found->second);
}

std::string FunctionLabels::DisplayName(FunctionId function) const {
  return profile_.functions[function].kind == FunctionKind::kScript
             ? Printable(profile_.DisplayName(function))
             : Name(function);
}

std::string FunctionLabels::Label(FunctionId function) const {
  return DisplayName(function) + LibrarySuffix(profile_, function);
}

}  // namespace tickwell
