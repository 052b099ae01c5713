#include "profiler/formats/perf_script_syntax.h"

#include <algorithm>
#include <span>
#include <vector>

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

// perf pads each field, so its width tells numbers apart.
struct Word {
  std::string_view text;
  size_t start;  // Of the blanks before it.
  size_t width;  // With those blanks.
};

constexpr size_t kPeriodWidth = 10;
constexpr size_t kAddressWidth = 17;
constexpr size_t kMaxHeaderWords = 24;

std::vector<Word> SplitWords(std::string_view line, size_t most) {
  std::vector<Word> words;
  for (std::string_view rest = line; words.size() < most;) {
    const size_t start =
        words.empty() ? 0 : words.back().start + words.back().width;
    const std::string_view text = TakeWord(rest);
    if (text.empty()) break;
    words.push_back(
        {text, start, text.data() + text.size() - line.data() - start});
  }
  return words;
}

bool IsPaddedAddress(const Word& word) {
  return word.width >= kAddressWidth && ParseNumber<uint64_t>(word.text, 16);
}

bool IsEventName(const Word& word) {
  return word.text.size() > 1 && word.text.ends_with(':');
}

bool IsMadeOf(const Word& word, std::string_view letters) {
  return word.text.find_first_not_of(letters) == std::string_view::npos;
}

bool IsCpuNumber(const Word& word) {
  return word.text.starts_with('[') && IsMadeOf(word, "[]-0123456789");
}

bool ReadIds(const Word& word, PerfHeader& header) {
  const size_t slash = word.text.find('/');
  const auto pid = ParseNumber<int32_t>(word.text.substr(0, slash));
  const auto tid = ParseNumber<int32_t>(word.text.substr(slash + 1));
  if (!pid || !tid) return false;
  header.tid = std::max(*tid, 0);
  if (slash != std::string_view::npos) header.pid = std::max(*pid, 0);
  return true;
}

// `words` are those before the time or the period. A command may have spaces
// and numbers, so they are read from the end.
void ReadThreadWords(std::string_view line, std::span<const Word> words,
                     PerfHeader& header) {
  const auto drop = [&](size_t count) {
    words = words.first(words.size() - count);
  };
  const auto previous = [&] { return words[words.size() - 2]; };
  if (words.size() >= 2 && IsMadeOf(words.back(), ":.0123456789") &&
      words.back().text.find(':') == 2 && IsMadeOf(previous(), "-0123456789")) {
    drop(2);  // The date and the time of day.
  }
  if (words.size() >= 2 && IsMadeOf(words.back(), "KUHGgMESp") &&
      IsMadeOf(previous(), "[]/-0123456789")) {
    drop(1);  // The processor's mode.
  }
  if (!words.empty() && IsCpuNumber(words.back())) drop(1);
  if (!words.empty() && ReadIds(words.back(), header)) drop(1);
  if (!words.empty())
    header.command =
        Trim(line.substr(0, words.back().start + words.back().width));
}

// Returns how many of `words`, which follow the time, are the header's.
size_t ReadAfterTime(std::span<const Word> words, PerfHeader& header) {
  size_t used = 0;
  // Without an event or an address after it, a number is itself the address.
  if (!words.empty() && (words.size() == 1 ? !IsPaddedAddress(words[0])
                                           : IsEventName(words[1]) ||
                                                 IsPaddedAddress(words[1]))) {
    header.period = ParseNumber<uint64_t>(words[0].text);
    if (header.period) ++used;
  }
  if (used < words.size() && IsEventName(words[used])) {
    header.event = words[used].text.substr(0, words[used].text.size() - 1);
    ++used;
  }
  return used;
}

// The place of the event, or `words.size()`. A command may end in a colon too.
size_t FindEventName(std::span<const Word> words) {
  const bool starts_with_command =
      words.size() > 1 && IsMadeOf(words[1], "/0123456789");
  return std::find_if(words.begin() + starts_with_command, words.end(),
                      IsEventName) -
         words.begin();
}

}  // namespace

PerfHeader ParsePerfHeader(std::string_view line) {
  const std::vector<Word> all = SplitWords(line, kMaxHeaderWords);
  const std::span<const Word> words(all.begin(),
                                    std::ranges::find_if(all, IsPaddedAddress));
  PerfHeader header;
  size_t thread_words = 0;
  for (; thread_words < words.size(); ++thread_words) {
    header.time_ns = ParsePerfTime(words[thread_words].text);
    if (header.time_ns) break;
  }
  size_t used = 0;
  if (header.time_ns) {
    used = thread_words + 1;
    used += ReadAfterTime(std::span(all).subspan(used), header);
  } else {
    thread_words = used = FindEventName(words);
    if (used < words.size()) {
      used += ReadAfterTime(words.subspan(used, 1), header);
    }
    if (thread_words > 0 && words[thread_words - 1].width >= kPeriodWidth) {
      header.period = ParseNumber<uint64_t>(words[thread_words - 1].text);
      if (header.period) --thread_words;
    }
  }
  ReadThreadWords(line, words.first(thread_words), header);
  if (used < all.size()) header.rest = line.substr(all[used].start);
  return header;
}

// Before the frame may come a tracepoint's fields or a data address; after it,
// a branch's target, registers or an instruction.
std::optional<PerfFrame> ParseOnlyPerfFrame(std::string_view rest) {
  for (const std::string_view mark : {" ilen: ", " insn: ", " ABI:"}) {
    rest = rest.substr(0, rest.find(mark));
  }
  rest = rest.substr(0, rest.find(" => "));
  size_t start = 0;
  for (const Word& word : SplitWords(rest, SIZE_MAX)) {
    if (IsPaddedAddress(word)) start = word.start;
  }
  return ParsePerfFrame(rest.substr(start));
}

bool IsInPerfChain(std::string_view line) {
  if (line.starts_with('\t')) return true;
  // The tab may have become spaces.
  const std::vector<Word> words = SplitWords(line, 1);
  return !words.empty() && words[0].width > kAddressWidth &&
         IsPaddedAddress(words[0]);
}

bool IsPerfAddendum(std::string_view line) {
  return line.starts_with('|') || line.starts_with(" ilen: ") ||
         line.starts_with(" insn: ") || line.starts_with(" ABI:");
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
