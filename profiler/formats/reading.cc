#include "profiler/formats/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "profiler/model/waits.h"

namespace tickwell {
namespace {

bool IsSpace(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r';
}

std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

// Removes ":NUMBER" from the end of `text`, if something comes before it.
std::optional<uint32_t> TakeLastNumber(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0) return std::nullopt;
  const auto number = ParseNumber<uint32_t>(text.substr(colon + 1));
  if (number) text = text.substr(0, colon);
  return number;
}

}  // namespace

Lines::Lines(std::string_view text)
    : rest_(text),
      ending_(text.find('\n') == std::string_view::npos ? '\r' : '\n') {}

std::optional<std::string_view> Lines::Next() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view line = rest_.substr(0, rest_.find(ending_));
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  ++number_;
  return TrimEnd(line);
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  return TrimEnd(text);
}

std::string Quoted(std::string_view text) {
  constexpr size_t kShown = 60;
  std::string quoted = "\"";
  for (const unsigned char byte : text.substr(0, kShown)) {
    const bool is_printable = byte >= ' ' && byte <= '~';
    quoted +=
        is_printable ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  return quoted + (text.size() > kShown ? "...\"" : "\"");
}

std::optional<Parenthesized> SplitParenthesized(std::string_view text) {
  if (!text.ends_with(')')) return std::nullopt;
  size_t open = text.size();
  for (size_t depth = 0; open-- > 0;) {
    if (text[open] == ')') ++depth;
    if (text[open] == '(' && --depth == 0) break;
  }
  if (open == std::string_view::npos || (open > 0 && text[open - 1] != ' ')) {
    open = text.rfind(" (");  // The inner part's own are not balanced.
    if (open == std::string_view::npos) return std::nullopt;
    ++open;
  }
  return Parenthesized{text.substr(0, open > 0 ? open - 1 : 0),
                       text.substr(open + 1, text.size() - open - 2)};
}

std::optional<ScriptName> SplitScriptName(std::string_view text) {
  const auto parts = SplitParenthesized(text);
  if (!parts || parts->head.empty()) return std::nullopt;
  std::string_view file = parts->inner;
  const std::optional<uint32_t> last = TakeLastNumber(file);
  if (!last) return std::nullopt;
  // The number that ends "http://host:8080" is a port.
  const size_t scheme = file.find("://");
  const bool is_origin =
      scheme != std::string_view::npos && file.rfind('/') == scheme + 2;
  const std::optional<uint32_t> line =
      is_origin ? std::nullopt : TakeLastNumber(file);
  return ScriptName{parts->head, file, line.value_or(*last), line ? *last : 0};
}

FunctionId InternForeignFunction(Function function, Profile& profile) {
  const std::string_view name = profile.strings[function.name];
  if (name.starts_with('[') &&
      std::ranges::count(kWaitKinds, name, &WaitKind::frame) != 0) {
    function.kind = FunctionKind::kBuiltin;
  }
  return profile.functions.Intern(function);
}

Frame FrameOfFunction(FunctionId function, const Profile& profile) {
  const WaitKind* wait = WaitKindOf(profile, function);
  return {.function = function,
          .category = wait != nullptr ? wait->category : Category::kOther};
}

Frame FrameOfCode(const CodeName& code, Profile& profile) {
  const StringId file = profile.strings.Intern(code.file);
  const Function function = {
      .name = profile.strings.Intern(code.function),
      .kind = code.kind,
      .resource = profile.resources.Intern({.name = file}),
      .file = file,
      .line = code.line,
      .column = code.column};
  return {.function = profile.functions.Intern(function),
          .category = code.category,
          .subcategory = profile.strings.Intern(code.tier),
          .is_runtime_internal = code.is_runtime_internal};
}

std::string NameByAddress(std::string_view library, uint64_t address) {
  return fmt::format("{}{}{:#x}", Shortened(library),
                     library.empty() ? "" : "+", address);
}

std::optional<double> NanosecondsPer(std::string_view unit) {
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"nanoseconds", 1},    {"nanosecond", 1},    {"ns", 1},
      {"microseconds", 1e3}, {"microsecond", 1e3}, {"us", 1e3},
      {"milliseconds", 1e6}, {"millisecond", 1e6}, {"ms", 1e6},
      {"seconds", 1e9},      {"second", 1e9},      {"s", 1e9},
  };
  for (const auto& [name, nanoseconds] : kUnits) {
    if (unit == name) return nanoseconds;
  }
  return std::nullopt;
}

size_t FindOrAddWeightType(const WeightType& type, Profile& profile) {
  std::vector<WeightType>& types = profile.weight_types;
  const size_t column =
      std::find(types.begin(), types.end(), type) - types.begin();
  if (column == types.size()) types.push_back(type);
  return column;
}

int64_t ToTimeNs(double nanoseconds) {
  constexpr double kLimit = 0x1p62 - 1024;
  static_assert(kLimit < static_cast<double>(kMaxTimeNs));
  if (std::isnan(nanoseconds)) return 0;
  return std::llround(std::clamp(nanoseconds, -kLimit, kLimit));
}

uint32_t ToUint32(double number) {
  constexpr double kLimit = std::numeric_limits<uint32_t>::max();
  return number > 0 ? std::llround(std::min(number, kLimit)) : 0;
}

}  // namespace tickwell
