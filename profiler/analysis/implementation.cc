#include "profiler/analysis/implementation.h"

#include "profiler/model/naming.h"

namespace tickwell {

std::optional<Implementation> ParseImplementation(std::string_view name) {
  const std::string lower = LowerCase(name);
  if (lower == "combined") return Implementation::kCombined;
  if (lower == "script" || lower == "js") return Implementation::kScript;
  if (lower == "native" || lower == "cpp") return Implementation::kNative;
  return std::nullopt;
}

std::string_view ImplementationName(Implementation implementation) {
  if (implementation == Implementation::kScript) return "script";
  return implementation == Implementation::kNative ? "native" : "combined";
}

bool IsUnnamedCode(const Profile& profile, FunctionId function) {
  const Function& row = profile.functions[function];
  return row.kind != FunctionKind::kScript &&
         row.resource == ResourceId::kNone &&
         profile.strings[row.name].starts_with("0x");
}

bool IsShown(const Profile& profile, FunctionId function,
             Implementation implementation) {
  if (implementation == Implementation::kCombined) return true;
  const FunctionKind kind = profile.functions[function].kind;
  if (implementation == Implementation::kScript) {
    return kind != FunctionKind::kNative;
  }
  return kind != FunctionKind::kScript && !IsUnnamedCode(profile, function);
}

std::vector<bool> ShownFrames(const Profile& profile,
                              Implementation implementation) {
  std::vector<bool> shown(profile.frames.size(), true);
  if (implementation == Implementation::kCombined) return shown;
  for (uint32_t frame = 0; frame < shown.size(); ++frame) {
    shown[frame] = IsShown(profile, profile.frames[FrameId{frame}].function,
                           implementation);
  }
  return shown;
}

}  // namespace tickwell
