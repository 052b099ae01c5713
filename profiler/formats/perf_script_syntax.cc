#include "profiler/formats/perf_script_syntax.h"

#include <algorithm>

#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

std::string_view TakeWord(std::string_view& text) {
  text = Trim(text);
  size_t length = 0;
  while (length < text.size() && text[length] != ' ' && text[length] != '\t')
    ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

// "1234.567890:", with up to nine decimals.
std::optional<int64_t> ParsePerfTime(std::string_view word) {
  const size_t point = word.find('.');
  if (point == std::string_view::npos || !word.ends_with(':'))
    return std::nullopt;
  const std::string_view decimals =
      word.substr(point + 1, word.size() - point - 2);
  const auto seconds = ParseNumber<uint32_t>(word.substr(0, point));
  auto fraction = ParseNumber<uint32_t>(decimals);
  if (!seconds || !fraction || decimals.size() > 9) return std::nullopt;
  for (size_t digits = decimals.size(); digits < 9; ++digits) *fraction *= 10;
  return int64_t{*seconds} * 1'000'000'000 + *fraction;
}

// `text` starts at what may be the thread id.
std::optional<PerfHeader> ParseFromThreadId(std::string_view text) {
  PerfHeader header;
  const std::string_view ids = TakeWord(text);
  const size_t slash = ids.find('/');
  const auto pid = ParseNumber<int32_t>(ids.substr(0, slash));
  const auto tid = ParseNumber<int32_t>(ids.substr(slash + 1));
  if (!pid || !tid) return std::nullopt;
  header.tid = std::max(*tid, 0);
  if (slash != std::string_view::npos) header.pid = std::max(*pid, 0);

  std::string_view word;
  const auto advance = [&] {
    header.rest = text;
    word = TakeWord(text);
  };
  advance();
  if (word.starts_with('[') && word.ends_with(']')) advance();
  header.time_ns = ParsePerfTime(word);
  if (header.time_ns) advance();
  // Without an event, a number here could as well be an address.
  const std::string_view after_time = header.rest;
  header.period = ParseNumber<uint64_t>(word);
  if (header.period) advance();
  if (word.size() > 1 && word.ends_with(':') && !ParsePerfTime(word)) {
    header.event = word.substr(0, word.size() - 1);
    header.rest = text;
  } else if (!header.time_ns) {
    return std::nullopt;
  } else if (!word.empty()) {
    header.period.reset();
    header.rest = after_time;
  }
  return header;
}

}  // namespace

// A command may have spaces and numbers, but Linux keeps it short.
std::optional<PerfHeader> ParsePerfHeader(std::string_view line) {
  constexpr size_t kMaxCommand = 64;
  line = Trim(line);
  std::string_view rest = line;
  for (TakeWord(rest); !rest.empty(); TakeWord(rest)) {
    const size_t length = line.size() - rest.size();
    if (length > kMaxCommand) break;
    if (auto header = ParseFromThreadId(rest)) {
      header->command = line.substr(0, length);
      return header;
    }
  }
  return ParseFromThreadId(line);
}

std::optional<PerfFrame> ParsePerfFrame(std::string_view text) {
  const auto address = ParseNumber<uint64_t>(TakeWord(text), 16);
  if (!address) return std::nullopt;
  PerfFrame frame = {*address, Trim(text)};
  if (const auto parts = SplitParenthesized(frame.symbol)) {
    frame.symbol = parts->head;
    if (parts->inner != "[unknown]") frame.module = parts->inner;
  }
  frame.symbol = frame.symbol.substr(0, frame.symbol.rfind("+0x"));
  if (frame.symbol == "[unknown]") frame.symbol = "";
  return frame;
}

bool IsPerfComment(std::string_view line) {
  return line.empty() || line == "#" || line.starts_with("# ");
}

}  // namespace tickwell
