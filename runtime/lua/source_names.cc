#include "runtime/lua/source_names.h"

#include <absl/cleanup/cleanup.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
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

class Lines {
 public:
  // As in Lua, CR, LF, or one of each in either order end a line.
  explicit Lines(std::string text) : text_(std::move(text)) {
    for (std::string_view rest = text_; !rest.empty();) {
      starts_.push_back(text_.size() - rest.size());
      rest.remove_prefix(EndOfLine(rest));
      const bool is_pair = rest.starts_with("\r\n") || rest.starts_with("\n\r");
      rest.remove_prefix(std::min<size_t>(is_pair ? 2 : 1, rest.size()));
    }
  }

  // From 1. Empty if it is so long that it must be minified.
  std::string_view operator[](uint32_t line) const {
    constexpr size_t kLongestLine = 4096;
    if (line - 1 >= starts_.size()) return {};
    const std::string_view start =
        std::string_view(text_).substr(starts_[line - 1], kLongestLine);
    const size_t length = EndOfLine(start);
    return start.substr(0, length < kLongestLine ? length : 0);
  }

 private:
  std::string text_;
  std::vector<uint32_t> starts_;
};

const Lines& KeptLines(const std::string& key,
                       const std::function<std::string()>& read) {
  constexpr size_t kMostBytesKept = 2 * kMaxCopiedBytes;
  constexpr size_t kBytesOfARow = 256;
  // Never destroyed, since the collector may run while the process exits.
  static auto& kept = *new std::map<std::string, Lines>;
  static size_t bytes = 0;
  if (const auto found = kept.find(key); found != kept.end())
    return found->second;
  if (bytes > kMostBytesKept) kept.clear(), bytes = 0;
  std::string text = read();
  bytes += kBytesOfARow + key.size() + text.size();
  return kept.try_emplace(key, std::move(text)).first->second;
}

// Empty for a pipe or a device, whose bytes are the program's to read.
std::string_view LineOfFile(const std::string& path, uint32_t line) {
  const int fd = adapter::OpenInHost(path);
  if (fd < 0) return {};
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat info = {};
  if (fstat(fd, &info) != 0 ||
      static_cast<size_t>(info.st_size) > kMaxCopiedBytes)
    return {};
  const uint64_t identity[] = {info.st_dev, info.st_ino,
                               static_cast<uint64_t>(info.st_size),
                               static_cast<uint64_t>(info.st_ctim.tv_sec),
                               static_cast<uint64_t>(info.st_ctim.tv_nsec)};
  return KeptLines(
      {reinterpret_cast<const char*>(identity), sizeof(identity)}, [&] {
        std::string text(info.st_size, '\0');
        text.resize(
            std::max<ssize_t>(0, pread(fd, text.data(), text.size(), 0)));
        return text;
      })[line];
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

std::optional<std::string> NameOnLine(std::string_view line) {
  const Tokens tokens = Tokenize(line);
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

}  // namespace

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
  return NameOnLine(Lines(std::string(text))[line]);
}

std::optional<std::string> NameInChunk(const Chunk& chunk, uint32_t line) {
  const std::string_view source = chunk.source;
  if (source.starts_with('@'))
    return NameOnLine(LineOfFile(ResourceOf(source), line));
  if (source.starts_with('=')) return std::nullopt;
  if (!chunk.is_cut) return NameFromSource(source, line);
  return NameOnLine(
      KeptLines(std::to_string(chunk.address).append(source), [&] {
        std::string whole = chunk.copy_whole();
        return whole.starts_with(source) ? whole : std::string();
      })[line]);
}

}  // namespace tickwell::lua
