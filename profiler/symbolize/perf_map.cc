#include <algorithm>

#include "profiler/symbolize/jit_code.h"
#include "profiler/symbolize/text.h"

namespace tickwell {
namespace {

std::optional<uint64_t> ConsumeHexField(std::string_view& line) {
  const size_t end = std::min(line.find_first_of(" \t"), line.size());
  const std::optional<uint64_t> value = ParseHex(line.substr(0, end));
  line = StripLine(line.substr(end));
  return value;
}

std::optional<JitCode> ParseMapLine(std::string_view line) {
  const std::optional<uint64_t> start = ConsumeHexField(line);
  const std::optional<uint64_t> size = ConsumeHexField(line);
  if (!start || !size || line.empty() || *start + *size < *start) {
    return std::nullopt;
  }
  return JitCode{.start = *start, .size = *size, .name = line};
}

}  // namespace

JitLog ReadPerfMap(std::string_view text, const std::string& path) {
  JitLog log = {.path = path};
  const char ending = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find(ending), text.size() - 1) + 1;
    const std::string_view line = StripLine(text.substr(0, end));
    text.remove_prefix(end);
    if (line.empty()) continue;
    if (const std::optional<JitCode> code = ParseMapLine(line)) {
      log.code.push_back(*code);
    } else if (log.damage.first().empty()) {
      log.damage.Note(fmt::format("{}:{}", path, number),
                      "expected \"START SIZE name\", found {}", Excerpt(line));
    }
  }
  return log;
}

}  // namespace tickwell
