#include "profiler/formats/pprof_tables.h"

#include "profiler/formats/pprof_format.h"
#include "profiler/formats/reading.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

uint32_t LineNumber(uint64_t bits) {
  return bits <= UINT32_MAX ? static_cast<uint32_t>(bits) : 0;
}

// Only Tickwell's own files tell kinds apart, by their system names.
void SetKind(std::string_view system_name, Profile& profile, Function& row) {
  if (!system_name.ends_with(')')) return;
  const std::string place =
      fmt::format(" ({}:{}", profile.strings[row.file], row.line);
  const size_t start = system_name.rfind(place);
  // What follows is ")" or ":COLUMN)".
  const std::string_view rest = start == std::string_view::npos
                                    ? ""
                                    : system_name.substr(start + place.size());
  const auto column =
      rest.starts_with(':')
          ? ParseNumber<uint32_t>(rest.substr(1, rest.size() - 2))
          : std::nullopt;
  if (rest == ")" || column) {
    system_name = system_name.substr(0, start);
    row.column = column.value_or(0);
    row.kind = FunctionKind::kScript;
    row.name = profile.strings.Intern(system_name);
    row.resource = profile.resources.Intern({.name = row.file});
  } else if (system_name.ends_with(pprof::kBuiltinSuffix)) {
    row.kind = FunctionKind::kBuiltin;
  }
}

}  // namespace

void PprofTables::AddString(std::string_view text) {
  if (strings_.empty() && !text.empty()) {
    throw BadMessage("the first string is not empty");
  }
  strings_.push_back(profile_.strings.Intern(text));
}

StringId PprofTables::String(uint64_t row) const {
  if (row < strings_.size()) return strings_[row];
  throw BadMessage("string {} is out of range: there are {}", row,
                   strings_.size());
}

void PprofTables::AddMapping(std::string_view message) {
  uint64_t id = 0;
  Module module;
  Mapping row;
  for (ProtoFields fields(message); fields.Next();) {
    using namespace pprof::mapping;
    const uint32_t field = fields.number();
    if (field == kId) id = fields.Number();
    if (field == kStart) row.bias -= fields.Number();
    if (field == kOffset) row.bias += fields.Number();
    if (field == kFile) module.path = String(fields.Number());
    if (field == kBuildId) module.build_id = String(fields.Number());
  }
  if (module.path == StringId::kEmpty) {
    mappings_.Add(id, {});
    return;
  }
  row.module = profile_.modules.Intern(module);
  row.library = profile_.resources.Intern(
      {.name = profile_.strings.Intern(BaseName(profile_.strings[module.path])),
       .is_library = true});
  mappings_.Add(id, row);
}

void PprofTables::AddFunction(std::string_view message) {
  uint64_t id = 0;
  StringId system_name = StringId::kEmpty;
  Function row;
  for (ProtoFields fields(message); fields.Next();) {
    using namespace pprof::function;
    const uint32_t field = fields.number();
    if (field == kId) id = fields.Number();
    if (field == kName) row.name = String(fields.Number());
    if (field == kSystemName) system_name = String(fields.Number());
    if (field == kFile) row.file = String(fields.Number());
    if (field == kStartLine) row.line = LineNumber(fields.Number());
  }
  if (row.name == StringId::kEmpty) row.name = system_name;
  SetKind(profile_.strings[system_name], profile_, row);
  functions_.Add(id, row);
}

void PprofTables::AddLocation(std::string_view message) {
  uint64_t id = 0;
  uint64_t address = 0;
  Mapping mapping;
  lines_.clear();
  for (ProtoFields fields(message); fields.Next();) {
    using namespace pprof::location;
    const uint32_t field = fields.number();
    if (field == kId) id = fields.Number();
    if (field == kAddress) address = fields.Number();
    if (field == kLine) lines_.push_back(fields.Bytes());
    if (field == kMapping) {
      // pprof itself takes an unknown mapping for none.
      if (const Mapping* known = mappings_.Find(fields.Number()))
        mapping = *known;
    }
  }
  if (lines_.empty()) lines_.emplace_back();
  locations_.Add(id, {static_cast<uint32_t>(frames_.size()),
                      static_cast<uint32_t>(lines_.size())});

  Frame frame = {.module = mapping.module, .address = address + mapping.bias};
  for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
    uint64_t function_id = 0;
    frame.line = frame.column = 0;
    for (ProtoFields fields(*line); fields.Next();) {
      const uint32_t field = fields.number();
      if (field == pprof::line::kFunction) function_id = fields.Number();
      if (field == pprof::line::kLine) frame.line = LineNumber(fields.Number());
      if (field == pprof::line::kColumn)
        frame.column = FrameColumn(fields.Number());
    }
    Function function = function_id == 0 ? Function{} : functions_[function_id];
    if (function.kind != FunctionKind::kScript) {
      function.resource = mapping.library;
    }
    if (function.name == StringId::kEmpty) {
      function.name = profile_.strings.Intern(NameByAddress(
          profile_.strings[profile_.resources[mapping.library].name],
          frame.address));
    }
    frame.function = InternForeignFunction(function, profile_);
    frame.category = FrameOfFunction(frame.function, profile_).category;
    frames_.push_back(profile_.frames.Intern(frame));
    frame.is_inlined = true;
  }
}

}  // namespace tickwell
