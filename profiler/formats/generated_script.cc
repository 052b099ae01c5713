#include "profiler/formats/generated_script.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/writer.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "profiler/symbolize/code_names.h"

namespace tickwell {
namespace {

namespace fs = std::filesystem;

bool IsInWord(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         letter == '_' || letter == '$';
}

// That of the last such comment, if only blank space follows it.
std::string_view MapUrlIn(std::string_view text) {
  constexpr std::string_view kMark = "//# sourceMappingURL=";
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t mark = text.rfind(kMark);
  if (mark == std::string_view::npos) return {};
  text.remove_prefix(mark + kMark.size());
  const std::string_view url = text.substr(0, text.find_first_of(kSpace));
  return text.find_first_not_of(kSpace, url.size()) == std::string_view::npos
             ? url
             : "";
}

bool Holds(const ScriptText& text, std::span<const ScriptPlace> functions) {
  return std::ranges::all_of(
      functions, [&](ScriptPlace place) { return text.StartsToken(place); });
}

// Another build's map points into the middle of words, and past lines' ends.
bool Fits(const SourceMap& map, const ScriptText& text) {
  constexpr size_t kSegmentsForEachStray = 20;
  const auto is_stray = [&](const SourceMap::Segment& segment) {
    if (segment.column == 0) return false;
    const std::string_view around =
        text.From({segment.line, segment.column - 1});
    return around.empty() ||
           (around.size() > 1 && IsInWord(around[0]) && IsInWord(around[1]));
  };
  return std::ranges::count_if(map.segments, is_stray) *
             kSegmentsForEachStray <=
         map.segments.size();
}

std::string MapAsText(const rapidjson::Value& map) {
  if (!map.IsObject()) return "";
  // Only what is read, which is flat, since a writer would recurse.
  rapidjson::StringBuffer text;
  rapidjson::Writer writer(text);
  writer.StartObject();
  for (const auto& [key, value] : map.GetObject()) {
    const auto is_text = [](const rapidjson::Value& each) {
      return each.IsString();
    };
    if (is_text(value) ||
        (value.IsArray() && std::all_of(value.Begin(), value.End(), is_text))) {
      key.Accept(writer);
      value.Accept(writer);
    }
  }
  writer.EndObject();
  return text.GetString();
}

}  // namespace

ScriptText::ScriptText(std::string_view utf8) : lines_(1) {
  if (utf8.starts_with("\xEF\xBB\xBF")) utf8.remove_prefix(3);
  for (const unsigned char byte : utf8) {
    if (byte == '\n') {
      lines_.emplace_back();
    } else if (byte < 0x80) {
      lines_.back() += static_cast<char>(byte);
    } else if (byte >= 0xc0) {
      lines_.back().append(byte >= 0xf0 ? 2 : 1, '_');
    }
  }
}

std::string_view ScriptText::From(ScriptPlace place) const {
  if (place.line >= lines_.size()) return {};
  const std::string_view line = lines_[place.line];
  return line.substr(std::min<size_t>(place.column, line.size()));
}

bool ScriptText::StartsToken(ScriptPlace place) const {
  const std::string_view rest = From(place);
  return !rest.empty() && rest[0] > ' ' &&
         (place.column == 0 || !IsInWord(rest[0]) ||
          !IsInWord(rest.data()[-1]));
}

bool ScriptText::HasWord(ScriptPlace place, std::string_view word) const {
  const std::string_view rest = From(place);
  return rest.starts_with(word) &&
         (rest.size() == word.size() || !IsInWord(rest[word.size()]));
}

GeneratedScript ScriptFinder::Find(const std::string& path,
                                   std::span<const ScriptPlace> functions) {
  const std::optional<std::string> text = read_(path);
  if (!text) return {};
  GeneratedScript script = {ScriptText(*text)};
  const std::string_view url = MapUrlIn(*text);
  if (!Holds(script.text, functions)) {
    if (auto cached = FindInTsxCache(path, functions))
      return *std::move(cached);
    return {
        .is_known = !url.empty(),
        .problem =
            url.empty()
                ? "it is not the text that ran, so its lines are left out"
                : "it is not the text that ran, so its source map is not used"};
  }
  if (url.empty()) return script;
  std::string folder = fs::path(path).parent_path();
  const std::optional<std::string> json = ReadMap(path, url, folder);
  if (json) script.map = SourceMap::Parse(*json, folder);
  // Most packages are published without theirs.
  if (!json && path.find("/node_modules/") != std::string::npos) return {};
  if (script.map && Fits(*script.map, script.text)) return script;
  return {.problem = fmt::format(
              "its source map {}, so the generated names and lines are shown",
              !json        ? "cannot be read"
              : script.map ? "is of another build"
                           : "is damaged, or has sections")};
}

std::optional<std::string> ScriptFinder::ReadMap(const std::string& path,
                                                 std::string_view url,
                                                 std::string& folder) {
  if (url.starts_with("data:")) {
    std::string json;
    return absl::Base64Unescape(std::string(url.substr(url.find(',') + 1)),
                                &json)
               ? json
               : "";
  }
  const fs::path file =
      fs::path(path).parent_path() /
      PathOfScript(fmt::format(
          "{}{}", url.starts_with("file://") ? "" : "file://", url));
  folder = file.parent_path();
  return read_(file);
}

// tsx keeps each result as a JSON object with `code` and `map`.
std::optional<GeneratedScript> ScriptFinder::FindInTsxCache(
    const std::string& path, std::span<const ScriptPlace> functions) {
  std::error_code error;
  if (!tsx_cache_) {
    tsx_cache_.emplace();
    std::vector<fs::path> files;
    // Releases differ in the folder's name.
    for (const char* name : {"tsx", "tsx-cache"}) {
      std::ranges::copy(
          fs::directory_iterator(fs::temp_directory_path(error) /
                                     fmt::format("{}-{}", name, geteuid()),
                                 error),
          std::back_inserter(files));
    }
    for (const fs::path& file : files) {
      constexpr std::string_view kKey = R"("sources":[")";
      const std::string json = read_(file).value_or("");
      if (json.rfind(kKey) == std::string::npos) continue;
      const size_t start = json.rfind(kKey) + kKey.size();
      tsx_cache_->emplace(
          PathOfScript(json.substr(start, json.find('"', start) - start)),
          file);
    }
  }
  for (auto [row, end] = tsx_cache_->equal_range(path); row != end; ++row) {
    if (fs::last_write_time(row->second, error) <
        fs::last_write_time(path, error))
      continue;
    rapidjson::Document root;
    root.Parse<rapidjson::kParseIterativeFlag>(
        read_(row->second).value_or("").c_str());
    if (root.HasParseError() || !root.IsObject() || !root.HasMember("code") ||
        !root["code"].IsString() || !root.HasMember("map"))
      continue;
    GeneratedScript script = {ScriptText(root["code"].GetString())};
    if (!Holds(script.text, functions)) continue;
    script.map = SourceMap::Parse(MapAsText(root["map"]), "/");
    if (script.map) return script;
  }
  return std::nullopt;
}

}  // namespace tickwell
