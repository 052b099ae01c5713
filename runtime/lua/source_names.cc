#include "runtime/lua/source_names.h"

#include <absl/cleanup/cleanup.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "runtime/lua/memory.h"

namespace tickwell::lua {
namespace {

constexpr size_t kShownChunkBytes = 40;

using Tokens = std::vector<std::string_view>;

// Not isalnum, which follows the host's locale.
bool IsWordCharacter(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
         (c >= 'A' && c <= 'Z');
}

bool IsName(std::string_view token) {
  return !token.empty() && IsWordCharacter(token[0]) && token[0] > '9';
}

// Not find_first_of, which makes a call for each character.
size_t EndOfLine(std::string_view text) {
  const auto is_break = [](char c) { return c == '\r' || c == '\n'; };
  return std::find_if(text.begin(), text.end(), is_break) - text.begin();
}

// As in Lua, CR, LF, or one of each in either order end a line.
std::string_view LineOf(std::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    size_t end = EndOfLine(text);
    if (end == text.size()) return {};
    const std::string_view ending = text.substr(end, 2);
    end += ending == "\r\n" || ending == "\n\r" ? 2 : 1;
    text.remove_prefix(end);
  }
  return text.substr(0, EndOfLine(text));
}

// Words, quoted strings and single characters, up to any comment.
Tokens Tokenize(std::string_view line) {
  Tokens tokens;
  for (size_t at = 0; at < line.size() && !line.substr(at).starts_with("--");) {
    const char first = line[at];
    size_t end = at + 1;
    if (IsWordCharacter(first)) {
      while (end < line.size() && IsWordCharacter(line[end])) ++end;
    } else if (first == '"' || first == '\'') {
      while (end < line.size() && line[end] != first)
        end += line[end] == '\\' ? 2 : 1;
      ++end;
    }
    if (first > ' ') tokens.push_back(line.substr(at, end - at));
    at = end;
  }
  return tokens;
}

std::string Join(Tokens::const_iterator begin, Tokens::const_iterator end) {
  std::string joined;
  for (; begin != end; ++begin) joined += *begin;
  return joined;
}

// Where the dotted name that ends at `end` starts; `end` if there is none.
Tokens::const_iterator StartOfName(const Tokens& tokens,
                                   Tokens::const_iterator end) {
  if (end == tokens.begin() || !IsName(end[-1])) return end;
  auto begin = end - 1;
  while (begin - tokens.begin() >= 2 && begin[-1] == "." && IsName(begin[-2])) {
    begin -= 2;
  }
  return begin;
}

// `end` is at the "=" of an assignment.
std::optional<std::string> AssignedName(const Tokens& tokens,
                                        Tokens::const_iterator end) {
  const bool is_indexed =
      end - tokens.begin() >= 3 && end[-1] == "]" && end[-3] == "[";
  const auto begin = StartOfName(tokens, is_indexed ? end - 3 : end);
  // In `a, b = function`, the function is a.
  if (begin == end || (begin != tokens.begin() && begin[-1] == ",")) {
    return std::nullopt;
  }
  return Join(begin, end);
}

}  // namespace

std::string ReadSourceFile(const std::string& path) {
  const int fd = adapter::OpenInHost(path);
  if (fd < 0) return {};
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat info = {};
  if (fstat(fd, &info) != 0 ||
      static_cast<size_t>(info.st_size) > kMaxCopiedBytes)
    return {};
  std::string text(info.st_size, '\0');
  text.resize(std::max<ssize_t>(0, pread(fd, text.data(), text.size(), 0)));
  return text;
}

std::string ResourceOf(std::string_view source) {
  if (source.empty()) return "?";
  if (source[0] == '@' || source[0] == '=')
    return std::string(source.substr(1));
  const std::string_view shown = source.substr(
      0, std::min(source.find_first_of("\r\n"), kShownChunkBytes));
  return "[string \"" + std::string(shown) +
         (shown.size() < source.size() ? "...\"]" : "\"]");
}

std::optional<std::string> NameFromSource(std::string_view text,
                                          uint32_t line) {
  const Tokens tokens = Tokenize(LineOf(text, line));
  if (std::count(tokens.begin(), tokens.end(), "function") != 1) {
    return std::nullopt;
  }
  const auto keyword = std::find(tokens.begin(), tokens.end(), "function");
  const auto parameters = std::find(keyword, tokens.end(), "(");
  if (parameters != keyword + 1) {
    if (keyword + 1 == tokens.end()) return std::nullopt;
    return Join(keyword + 1, parameters);
  }
  if (keyword == tokens.begin()) return std::nullopt;
  if (keyword[-1] == "=") return AssignedName(tokens, keyword - 1);
  // After a comma it may be a later value of an assignment.
  const bool is_argument = std::find(tokens.begin(), keyword, "(") != keyword;
  if (is_argument || keyword[-1] != ",") return "";
  return std::nullopt;
}

}  // namespace tickwell::lua
