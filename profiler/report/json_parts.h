// Members that the JSON of a report and of a comparison share.

#pragma once

#include <string>
#include <vector>

#include "profiler/analysis/view.h"
#include "profiler/formats/json_writer.h"

namespace tickwell {

inline const char* KindName(FunctionKind kind) {
  if (kind == FunctionKind::kScript) return "script";
  return kind == FunctionKind::kBuiltin ? "builtin" : "native";
}

inline void WriteFunctionMembers(const Profile& profile, FunctionId id,
                                 JsonWriter& json) {
  const Function& function = profile.functions[id];
  json.Member("id", Index(id));
  json.Member("name", profile.strings[function.name]);
  json.Member("display_name", profile.DisplayName(id));
  json.Member("kind", KindName(function.kind));
  json.Member("resource",
              profile.strings[profile.resources[function.resource].name]);
  json.Member("resource_id", Index(function.resource));
  json.Member("file", profile.strings[function.file]);
  json.Member("line", function.line);
  json.Member("column", function.column);
}

inline void WriteTexts(const char* key, const std::vector<std::string>& texts,
                       JsonWriter& json) {
  json.Column(key, texts, [](const std::string& text) { return text; });
}

}  // namespace tickwell
