#include "profiler/formats/source_map.h"

#include <rapidjson/document.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "profiler/symbolize/code_names.h"

namespace tickwell {
namespace {

// Five bits to a letter, lowest first, with the sign in the lowest of all.
std::optional<int64_t> TakeNumber(std::string_view& text) {
  constexpr std::string_view kLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  int64_t bits = 0;
  for (int shift = 0; shift < 35 && !text.empty(); shift += 5) {
    const size_t digit = kLetters.find(text[0]);
    if (digit == std::string_view::npos) break;
    text.remove_prefix(1);
    bits |= static_cast<int64_t>(digit & 31) << shift;
    if (digit < 32) return bits % 2 != 0 ? -(bits / 2) : bits / 2;
  }
  return std::nullopt;
}

bool ReadSegments(std::string_view text, SourceMap& map) {
  // Each number is the change in its field.
  std::array<uint32_t, 5> fields = {};
  for (uint32_t line = 0; !text.empty();) {
    if (text[0] == ',' || text[0] == ';') {
      if (text[0] == ';') ++line, fields[0] = 0;
      text.remove_prefix(1);
      continue;
    }
    size_t count = 0;
    for (; !text.empty() && text[0] != ',' && text[0] != ';'; ++count) {
      const std::optional<int64_t> change = TakeNumber(text);
      if (!change || count == fields.size() ||
          (fields[count] += *change) > INT32_MAX)
        return false;
    }
    if (count == 2 || count == 3 ||
        (count >= 4 && fields[1] >= map.sources.size()) ||
        (count == 5 && fields[4] >= map.names.size()))
      return false;
    map.segments.push_back(
        {line, fields[0], count >= 4 ? fields[1] : SourceMap::kNone, fields[2],
         fields[3], count == 5 ? fields[4] : SourceMap::kNone});
  }
  return true;
}

std::string TextOf(const rapidjson::Value& value) {
  return value.IsString()
             ? std::string(value.GetString(), value.GetStringLength())
             : "";
}

std::vector<std::string> TextsIn(const rapidjson::Value& object,
                                 const char* key) {
  std::vector<std::string> texts;
  if (!object.HasMember(key) || !object[key].IsArray()) return texts;
  for (const rapidjson::Value& each : object[key].GetArray())
    texts.push_back(TextOf(each));
  return texts;
}

std::pair<uint32_t, uint32_t> PlaceOf(const SourceMap::Segment& segment) {
  return {segment.line, segment.column};
}

}  // namespace

std::optional<SourceMap> SourceMap::Parse(std::string_view json,
                                          const std::string& folder) {
  // What may stand before it is a byte-order mark, or a line that guards it.
  json.remove_prefix(std::min(json.find('{'), json.size()));
  rapidjson::Document root;
  root.Parse<rapidjson::kParseIterativeFlag>(json.data(), json.size());
  if (root.HasParseError() || !root.IsObject() || !root.HasMember("mappings"))
    return std::nullopt;
  SourceMap map = {.sources = TextsIn(root, "sources"),
                   .names = TextsIn(root, "names")};
  std::string prefix =
      root.HasMember("sourceRoot") ? TextOf(root["sourceRoot"]) : "";
  if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';
  for (std::string& source : map.sources) {
    source = PathOfScript(source.insert(0, prefix));
    if (source.find("://") == std::string::npos)
      source = (std::filesystem::path(folder) / source).lexically_normal();
  }
  if (!ReadSegments(TextOf(root["mappings"]), map)) return std::nullopt;
  if (!std::ranges::is_sorted(map.segments, {}, PlaceOf))
    std::ranges::stable_sort(map.segments, {}, PlaceOf);
  return map;
}

std::span<const SourceMap::Segment> SourceMap::OfLine(uint32_t line,
                                                      uint32_t column) const {
  return {
      std::ranges::lower_bound(segments, std::pair(line, 0U), {}, PlaceOf),
      std::ranges::upper_bound(segments, std::pair(line, column), {}, PlaceOf)};
}

}  // namespace tickwell
