#include "profiler/formats/original_places.h"

#include <algorithm>
#include <filesystem>

#include "profiler/base/files.h"
#include "profiler/symbolize/stack_rewriter.h"
#include "profiler/symbolize/text.h"
#include "profiler/symbolize/unused_rows.h"

namespace tickwell {
namespace {

using Segment = SourceMap::Segment;

bool IsJavaScript(const Profile& profile, const Function& function) {
  const std::string_view file = profile.strings[function.file];
  constexpr std::string_view kEndings[] = {".js", ".mjs", ".cjs", ".jsx",
                                           ".ts", ".mts", ".cts", ".tsx"};
  return function.kind == FunctionKind::kScript && function.line != 0 &&
         function.column != 0 && file.starts_with('/') &&
         std::ranges::any_of(
             kEndings, [&](auto ending) { return file.ends_with(ending); });
}

bool IsWholeScript(const Function& function) {
  return function.line == 1 && function.column == 1;
}

// V8 places a function at its parameters, which follow soon after its name.
const std::string* OriginalName(const GeneratedScript& script,
                                std::span<const Segment> before,
                                std::string_view name) {
  constexpr size_t kSegmentsSearched = 4;
  for (size_t back = 1; back <= std::min(before.size(), kSegmentsSearched);
       ++back) {
    const Segment& segment = before[before.size() - back];
    if (segment.name != SourceMap::kNone &&
        script.text.HasWord({segment.line, segment.column}, name))
      return &script.map->names[segment.name];
  }
  return nullptr;
}

// Null unless the generated place stands for one line of a source.
const Segment* RunningSegment(const SourceMap& map, const Frame& frame) {
  if (frame.line == 0) return nullptr;
  const std::span<const Segment> segments = map.OfLine(
      frame.line - 1, frame.column != 0 ? frame.column - 1 : SourceMap::kNone);
  if (segments.empty()) return nullptr;
  const Segment& last = segments.back();
  const bool is_one_line =
      frame.column != 0 ||
      std::ranges::all_of(segments, [&](const Segment& each) {
        return each.source == last.source &&
               each.source_line == last.source_line;
      });
  return is_one_line ? &last : nullptr;
}

Frame Original(const GeneratedScript& script, Frame frame, Profile& profile) {
  Function function = profile.functions[frame.function];
  if (!script.is_known) {
    // Anonymous functions must stay apart.
    function.ordinal = HashValues(function.line, function.column);
    function.line = function.column = frame.line = frame.column = 0;
    frame.function = profile.functions.Intern(function);
    return frame;
  }
  const SourceMap& map = *script.map;
  const auto before = map.OfLine(function.line - 1, function.column - 1);
  // Such as a bundler's own helpers.
  if (IsWholeScript(function) || before.empty() ||
      before.back().source == SourceMap::kNone)
    return frame;
  const Segment& start = before.back();
  if (const std::string* name =
          OriginalName(script, before, profile.strings[function.name]))
    function.name = profile.strings.Intern(WithoutControls(*name));
  function.file =
      profile.strings.Intern(WithoutControls(map.sources[start.source]));
  function.resource = profile.resources.Intern({.name = function.file});
  function.line = start.source_line + 1;
  function.column = start.source_column + 1;
  const Segment* running = RunningSegment(map, frame);
  frame.line = running != nullptr && running->source == start.source
                   ? running->source_line + 1
                   : 0;
  frame.column = 0;
  frame.function = profile.functions.Intern(function);
  return frame;
}

}  // namespace

bool ApplySourceMaps(Profile& profile, std::span<Thread* const> threads,
                     const ReadScript& read, ScriptAge age) {
  if (std::ranges::none_of(profile.functions, [&](const Function& function) {
        return IsJavaScript(profile, function);
      }))
    return false;
  std::map<StringId, std::vector<FrameId>> frames_by_file;
  for (const FrameId frame : SampledFrames(profile, threads)) {
    const Function& function =
        profile.functions[profile.frames[frame].function];
    if (IsJavaScript(profile, function))
      frames_by_file[function.file].push_back(frame);
  }
  ScriptFinder finder(read);
  std::map<std::string, std::vector<std::string>> paths_by_problem;
  std::map<FrameId, FrameId> originals;
  for (const auto& [file, frames] : frames_by_file) {
    std::vector<ScriptPlace> places;
    for (const FrameId frame : frames) {
      const Function& function =
          profile.functions[profile.frames[frame].function];
      if (!IsWholeScript(function))
        places.push_back({function.line - 1, function.column - 1});
    }
    const std::string path(profile.strings[file]);
    const GeneratedScript script = finder.Find(path, places);
    if (!script.is_known && age == ScriptAge::kUnknown && path.ends_with("js"))
      continue;
    if (!script.problem.empty())
      paths_by_problem[script.problem].push_back(path);
    if (script.is_known && !script.map) continue;
    for (const FrameId frame : frames)
      originals[frame] = profile.frames.Intern(
          Original(script, profile.frames[frame], profile));
  }
  std::vector<std::string>& warnings = profile.recording.warnings;
  for (const auto& [problem, paths] : paths_by_problem) {
    std::string warning = paths.front() + ": " + problem;
    if (paths.size() > 1)
      warning += fmt::format("; {} more scripts are alike", paths.size() - 1);
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  if (originals.empty()) return false;
  RewriteStacks(profile, threads, [&](FrameId frame, int64_t) {
    const auto found = originals.find(frame);
    return found != originals.end() ? FrameReplacement{{&found->second, 1}}
                                    : FrameReplacement{};
  });
  return true;
}

Profile ApplySourceMaps(Profile profile) {
  const auto read = [](const std::string& path) -> std::optional<std::string> {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
    Result<std::string> text = ReadFile(path);
    return text ? std::optional(std::move(*text)) : std::nullopt;
  };
  const bool is_changed =
      ApplySourceMaps(profile, AllThreads(profile), read, ScriptAge::kUnknown);
  return is_changed ? DropUnusedRows(std::move(profile)) : std::move(profile);
}

}  // namespace tickwell
