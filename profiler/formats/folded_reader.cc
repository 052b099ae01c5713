#include "profiler/formats/folded_reader.h"

#include <algorithm>
#include <utility>

#include "profiler/formats/folded_stacks.h"
#include "profiler/formats/reading.h"
#include "profiler/formats/running_lines.h"

namespace tickwell {
namespace {

struct CountedLine {
  std::string_view before;  // With the space that ends it.
  std::string_view word;
  std::optional<double> count;
};

CountedLine SplitCount(std::string_view line) {
  size_t start = line.size();
  while (start > 0 && line[start - 1] != ' ' && line[start - 1] != '\t')
    --start;
  const std::string_view word = line.substr(start);
  const std::optional<uint32_t> whole = ParseNumber<uint32_t>(word);
  return {line.substr(0, start), word,
          whole ? *whole : ParseNumber<double>(word)};
}

// The count before the last one, in a line that has one.
CountedLine SplitEarlierCount(const CountedLine& line) {
  return SplitCount(line.before.substr(0, line.before.size() - 1));
}

bool IsWeight(std::optional<double> count) {
  return count && *count >= 0 && *count <= kMaxWeight;
}

uint32_t TicksOf(double count) {
  return count > 0 ? ToUint32(std::max(count, 1.0)) : 0;
}

// JavaScript's "#method 3" is a stack, and so is "# a;b 3".
bool IsComment(std::string_view line, bool has_count) {
  if (!line.starts_with('#')) return false;
  if (line.starts_with("# ") && !has_count) return true;
  return line.find(';') == std::string_view::npos &&
         (line.starts_with("# ") || !has_count);
}

// Whether every line is "stack before after", as difffolded.pl writes them.
bool IsDifferential(std::string_view text) {
  Lines lines(text);
  while (const std::optional<std::string_view> line = lines.Next()) {
    const CountedLine last = SplitCount(*line);
    if (line->empty() || IsComment(*line, last.count.has_value())) continue;
    const CountedLine earlier = SplitEarlierCount(last);
    if (earlier.before.empty() || !IsWeight(earlier.count)) return false;
  }
  return true;
}

}  // namespace

bool StartsWithFoldedStack(std::string_view text) {
  const std::string_view line = Lines(text).Next().value_or("");
  return !line.starts_with('#') && line.find(';') != std::string_view::npos &&
         SplitCount(line).count;
}

Result<Profile> DecodeFolded(std::string_view text, std::string_view name) {
  Profile profile;
  profile.weight_types = {{"samples", "count"}};
  const bool is_differential = IsDifferential(text);
  if (is_differential) {
    profile.weight_types = {{"before", "count"}, {"after", "count"}};
    profile.default_weight = 1;
    profile.recording.warnings.emplace_back(
        "every line ends in two counts, so this is read as a differential "
        "folded file; the second count is the default, and --sample-type "
        "before chooses the first");
  }
  Samples& samples = profile.threads.emplace_back().samples;
  FoldedStacks stacks(profile);
  Lines lines(text);
  while (const std::optional<std::string_view> line = lines.Next()) {
    const CountedLine last = SplitCount(*line);
    if (line->empty() || IsComment(*line, last.count.has_value())) continue;
    if (!IsWeight(last.count)) {
      return Fail("{}:{}: expected a sample count, found {}", name,
                  lines.number(), Quoted(last.word));
    }
    if (last.before.empty()) {
      return Fail("{}:{}: expected a stack before the count", name,
                  lines.number());
    }
    const CountedLine first = is_differential ? SplitEarlierCount(last) : last;
    const StackId stack = stacks.Intern(first.before);
    const Sample sample = {.stack = stack, .ticks = TicksOf(*last.count)};
    if (is_differential) {
      samples.Append({.stack = stack, .ticks = TicksOf(*first.count)},
                     {{*first.count, 0}});
      samples.Append(sample, {{0, *last.count}});
    } else {
      samples.Append(sample, *last.count);
    }
  }
  if (samples.size() == 0) return Fail("{}: the file is empty", name);
  std::move(stacks).Finish();
  if (!HoldsRunningLines(profile)) return profile;
  return JoinRunningLines(std::move(profile));
}

}  // namespace tickwell
