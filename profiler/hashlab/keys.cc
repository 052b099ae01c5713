#include "profiler/hashlab/keys.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "profiler/base/tables.h"
#include "profiler/model/profile.h"

namespace tickwell::hashlab {
namespace {

std::string_view Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

// The start of a line, fit for a message on a terminal.
std::string Excerpt(std::string_view text) {
  std::string excerpt;
  for (const char byte : text.substr(0, 40)) {
    excerpt += byte >= ' ' && byte <= '~'
                   ? std::string(1, byte)
                   : fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
  return excerpt;
}

// `parse` turns a line that is not blank into a key.
template <typename Key, typename Parse>
Result<std::vector<Key>> ReadLines(std::string_view text,
                                   std::string_view source, Parse parse) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<Key> keys;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line(
        text.begin(), std::find_if(text.begin(), text.end(), [](char c) {
          return c == '\n' || c == '\r';
        }));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    if (line.find('\0') != std::string_view::npos) {
      return Fail(
          "{}:{}: found a zero byte; expected UTF-8 text (not UTF-16) "
          "or a .tw profile",
          source, number);
    }
    if (Trim(line).empty()) continue;
    if (keys.size() == kMaxKeys) {
      return Fail("{}:{}: more than {} keys", source, number, kMaxKeys);
    }
    const Result<Key> key = parse(line);
    if (!key) return Fail("{}:{}: {}", source, number, key.error().message);
    keys.push_back(*key);
  }
  if (keys.empty()) return Fail("{}: no keys; expected one a line", source);
  return keys;
}

template <typename Number>
std::optional<Number> ParseDigits(std::string_view digits, int base = 10) {
  Number number = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, number, base);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

Result<uint64_t> ParseInt(std::string_view line) {
  std::string_view digits = Trim(line);
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  const auto value =
      ParseDigits<uint64_t>(digits.substr(hex ? 2 : 0), hex ? 16 : 10);
  if (!value || (negative && *value > uint64_t{1} << 63)) {
    return Fail(
        "expected a 64-bit whole number such as 42 or 0x2a, found \"{}\"",
        Excerpt(line));
  }
  return negative ? -*value : *value;
}

// Gives each distinct string the address that it would have in an arena. Real
// addresses would change the results from run to run.
class EntryMaker {
 public:
  CodeEntry Make(std::string_view name, std::string_view resource,
                 uint32_t line, uint32_t column = 0) {
    return {.name_prefix = Intern(""),
            .name = Intern(name),
            .resource_name = Intern(resource),
            .line = line,
            .column = column};
  }

 private:
  const char* Intern(std::string_view text) {
    const auto [entry, is_new] = addresses_.try_emplace(text, next_);
    if (is_new) next_ += (text.size() / 16 + 1) * 16;
    return reinterpret_cast<const char*>(entry->second);
  }

  Map<std::string_view, uintptr_t, "hash lab strings"> addresses_;
  uintptr_t next_ = 0x55d0'c0de'0000;
};

Result<CodeEntry> ParseColumns(std::string_view line, EntryMaker& maker) {
  std::string_view columns[3];
  for (size_t i = 0; i < 2; ++i) {
    columns[i] = line.substr(0, line.find('\t'));
    line.remove_prefix(std::min(line.size(), columns[i].size() + 1));
  }
  columns[2] = Trim(line);
  const auto number = ParseDigits<uint32_t>(columns[2]);
  if (!number && !columns[2].empty()) {
    return Fail("expected a line number after the second tab, found \"{}\"",
                Excerpt(columns[2]));
  }
  return maker.Make(Trim(columns[0]), Trim(columns[1]), number.value_or(0));
}

// "name (file:line)"; anything else, such as a C++ signature, is a bare name.
CodeEntry ParseDisplayName(std::string_view line, EntryMaker& maker) {
  const size_t colon = line.rfind(':');
  const size_t open = line.find(" (");
  if (line.ends_with(')') && colon != std::string_view::npos && open < colon) {
    if (const auto number = ParseDigits<uint32_t>(
            line.substr(colon + 1, line.size() - colon - 2))) {
      return maker.Make(line.substr(0, open),
                        line.substr(open + 2, colon - open - 2), *number);
    }
  }
  return maker.Make(line, "", 0);
}

}  // namespace

Result<std::vector<std::string_view>> ReadTextKeys(std::string_view text,
                                                   std::string_view source) {
  return ReadLines<std::string_view>(
      text, source, [](std::string_view line) { return line; });
}

Result<std::vector<uint64_t>> ReadIntKeys(std::string_view text,
                                          std::string_view source) {
  return ReadLines<uint64_t>(text, source, ParseInt);
}

Result<std::vector<CodeEntry>> ReadCodeEntries(std::string_view text,
                                               std::string_view source) {
  EntryMaker maker;
  return ReadLines<CodeEntry>(
      text, source, [&maker](std::string_view line) -> Result<CodeEntry> {
        if (Trim(line).find('\t') == std::string_view::npos) {
          return ParseDisplayName(Trim(line), maker);
        }
        return ParseColumns(line, maker);
      });
}

std::vector<CodeEntry> CodeEntriesOf(const Profile& profile) {
  EntryMaker maker;
  std::vector<CodeEntry> entries;
  for (uint32_t row = 0; row < profile.functions.size(); ++row) {
    const Function& function = profile.functions[FunctionId{row}];
    const StringId resource = profile.resources[function.resource].name;
    entries.push_back(maker.Make(profile.strings[function.name],
                                 profile.strings[resource], function.line,
                                 function.column));
    if (function.kind == FunctionKind::kBuiltin) {
      entries.back().tag = CodeTag::kBuiltin;
    }
  }
  return entries;
}

}  // namespace tickwell::hashlab
