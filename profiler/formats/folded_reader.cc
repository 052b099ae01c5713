#include "profiler/formats/folded_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

// Interns the stacks of successive lines, which mostly start alike.
class FoldedStacks {
 public:
  explicit FoldedStacks(Profile& profile) : profile_(profile) {}

  StackId Intern(std::string_view text) {
    const size_t shared =
        std::mismatch(text.begin(), text.end(), last_.begin(), last_.end())
            .first -
        text.begin();
    while (path_.back().next_start > shared) path_.pop_back();
    last_ = text;

    auto [stack, start] = path_.back();
    while (start < text.size()) {
      const size_t end = std::min(text.find(';', start), text.size());
      const std::string_view name = Trim(text.substr(start, end - start));
      if (!name.empty()) stack = profile_.stacks.Intern(stack, FrameOf(name));
      start = end + 1;
      path_.push_back({stack, start});
    }
    return stack;
  }

 private:
  struct Step {
    StackId stack;
    size_t next_start;  // Just past the semicolon.
  };

  FrameId FrameOf(std::string_view name) {
    const auto [slot, is_new] = frames_.try_emplace(name);
    if (!is_new) return slot->second;
    Frame frame;
    if (const auto script = SplitScriptName(name)) {
      frame.function = profile_.InternScriptFunction(
          script->name, script->file, script->line, script->column);
    } else {
      frame.function = profile_.InternNativeFunction(name, "");
    }
    return slot->second = profile_.frames.Intern(frame);
  }

  Profile& profile_;
  Map<std::string_view, FrameId, "folded frames"> frames_;
  std::string_view last_;
  std::vector<Step> path_ = {{StackId::kEmpty, 0}};
};

// JavaScript's "#method 3" is a stack, and so is "# a;b 3".
bool IsComment(std::string_view line, bool has_count) {
  if (!line.starts_with('#')) return false;
  if (line.starts_with("# ") && !has_count) return true;
  return line.find(';') == std::string_view::npos &&
         (line.starts_with("# ") || !has_count);
}

}  // namespace

bool StartsWithFoldedStack(std::string_view text) {
  const std::string_view line = Lines(text).Next().value_or("");
  return !line.starts_with('#') && line.find(';') != std::string_view::npos &&
         ParseNumber<double>(line.substr(line.find_last_of(" \t") + 1));
}

Result<Profile> DecodeFolded(std::string_view text, std::string_view name) {
  Profile profile;
  profile.weight_types = {{"samples", "count"}};
  Samples& samples = profile.threads.emplace_back().samples;
  FoldedStacks stacks(profile);
  Lines lines(text);
  while (const std::optional<std::string_view> line = lines.Next()) {
    if (line->empty()) continue;
    const size_t count_start = line->find_last_of(" \t") + 1;
    const std::string_view word = line->substr(count_start);
    const std::optional<double> count = ParseNumber<double>(word);
    if (IsComment(*line, count.has_value())) continue;
    if (!count || !(*count >= 0 && *count <= kMaxWeight)) {
      return Fail("{}:{}: expected a sample count, found {}", name,
                  lines.number(), Quoted(word));
    }
    if (count_start == 0) {
      return Fail("{}:{}: expected a stack before the count", name,
                  lines.number());
    }
    samples.Append({.stack = stacks.Intern(line->substr(0, count_start - 1)),
                    .ticks = ToUint32(*count > 0 ? std::max(*count, 1.0) : 0)},
                   *count);
  }
  if (samples.size() == 0) return Fail("{}: the file is empty", name);
  return profile;
}

}  // namespace tickwell
