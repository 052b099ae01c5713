#include "profiler/formats/running_lines.h"

#include <utility>

#include "profiler/symbolize/stack_rewriter.h"
#include "profiler/symbolize/unused_rows.h"

namespace tickwell {

bool HoldsRunningLines(const Profile& profile) {
  bool has_module = false;
  bool has_qualified_name = false;
  bool has_namesakes = false;
  Set<std::pair<StringId, StringId>, "Python functions"> seen;
  for (const Function& function : profile.functions) {
    if (!profile.strings[function.file].ends_with(".py")) continue;
    const std::string_view name = profile.strings[function.name];
    if (name == "<module>") {
      if (function.line > 1) return true;  // A module is defined at its top.
      has_module = true;
    }
    has_qualified_name |= name.find('.') != std::string_view::npos;
    has_namesakes |= !name.starts_with('<') &&
                     !seen.insert({function.name, function.file}).second;
  }
  // Tickwell qualifies names, and py-spy does not.
  return has_namesakes && !has_module && !has_qualified_name;
}

Profile JoinRunningLines(Profile profile) {
  std::vector<FrameId> joined(profile.frames.size());
  for (uint32_t row = 0; row < joined.size(); ++row) {
    Frame frame = profile.frames[FrameId{row}];
    Function function = profile.functions[frame.function];
    if (function.line != 0) frame.line = std::exchange(function.line, 0);
    function.column = 0;
    frame.function = profile.functions.Intern(function);
    joined[row] = profile.frames.Intern(frame);
  }
  RewriteStacks(profile, AllThreads(profile), [&](FrameId frame, int64_t) {
    return FrameReplacement{{&joined[Index(frame)], 1}};
  });
  return DropUnusedRows(std::move(profile));
}

}  // namespace tickwell
