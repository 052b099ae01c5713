#include "profiler/formats/folded_stacks.h"

#include <algorithm>
#include <utility>

#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

// "file.py:name:line", from Austin and Python's own sampler, and rbspy's
// "name - file.rb:line".
std::optional<ScriptName> SplitRunningPlace(std::string_view text) {
  if (text.back() < '0' || text.back() > '9') return std::nullopt;
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto line = ParseNumber<uint32_t>(text.substr(colon + 1));
  if (!line) return std::nullopt;
  text = text.substr(0, colon);
  const size_t name_colon = text.rfind(':');
  const std::string_view file = text.substr(0, name_colon);
  if (name_colon != std::string_view::npos &&
      (file.ends_with(".py") || file.starts_with("<frozen "))) {
    return ScriptName{text.substr(name_colon + 1), file, *line};
  }
  const size_t dash = text.find(" - ");
  if (dash == std::string_view::npos || !text.ends_with(".rb"))
    return std::nullopt;
  return ScriptName{text.substr(0, dash), text.substr(dash + 3), *line};
}

std::optional<ScriptName> SplitPlace(std::string_view text) {
  if (!text.ends_with(')')) return SplitRunningPlace(text);
  if (!text.ends_with(".py)")) return SplitScriptName(text);
  const auto parts = SplitParenthesized(text);  // py-spy --nolineno
  if (!parts || parts->head.empty()) return std::nullopt;
  return ScriptName{parts->head, parts->inner, 0};
}

}  // namespace

StackId FoldedStacks::Intern(std::string_view text) {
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
    if (!name.empty()) stack = Child(stack, NumberOf(name));
    start = end + 1;
    path_.push_back({stack, start});
  }
  return stack;
}

uint32_t FoldedStacks::NumberOf(std::string_view text) {
  const std::optional<ScriptName> script = SplitPlace(text);
  const StringId function =
      profile_.strings.Intern(script ? script->name : text);
  while (first_numbers_.size() <= Index(function)) first_numbers_.push_back(0);
  uint32_t& first = first_numbers_[Index(function)];
  if (first == 0) {
    first = names_.size() + 1;
  } else if (names_[first - 1].text == text) {
    return first - 1;
  } else {
    const auto [slot, is_new] = later_numbers_.try_emplace(text, names_.size());
    if (!is_new) return slot->second;
  }
  names_.push_back({text, function});
  return names_.size() - 1;
}

// As StackTable::Intern, but a name's first row is not hashed either.
StackId FoldedStacks::Child(StackId parent, uint32_t name) {
  const StackTable::Row wanted = {parent, FrameId{name}};
  const StackId fresh{static_cast<uint32_t>(rows_.size())};
  const StackId next{Index(parent) + 1};
  StackId& first = names_[name].first_stack;
  if (first == StackId::kEmpty) {
    first = fresh;
  } else if (next != fresh) {
    if (rows_[Index(next)] == wanted) return next;
    if (rows_[Index(first)] == wanted) return first;
    const auto [slot, is_new] = later_children_.try_emplace(
        uint64_t{Index(parent)} << 32 | name, fresh);
    if (!is_new) return slot->second;
  }
  rows_.push_back(wanted);
  return fresh;
}

std::vector<FrameId> FoldedStacks::InternFrames() {
  std::vector<FunctionId> functions;
  functions.reserve(names_.size());
  std::vector<uint32_t> running_lines(names_.size());
  Function in_file;  // Successive names are mostly in one file.
  for (const Name& name : names_) {
    Function function;
    if (const auto script = SplitPlace(name.text)) {
      if (profile_.strings[in_file.file] != script->file) {
        in_file.file = profile_.strings.Intern(script->file);
        in_file.resource = profile_.resources.Intern({.name = in_file.file});
      }
      function = in_file;
      function.kind = FunctionKind::kScript;
      function.column = script->column;
      (name.text.ends_with(')') ? function.line
                                : running_lines[functions.size()]) =
          script->line;
    }
    function.name = name.function;
    functions.push_back(InternForeignFunction(function, profile_));
  }
  std::vector<FrameId> frames;
  frames.reserve(names_.size());
  for (const FunctionId function : functions) {
    Frame frame = FrameOfFunction(function, profile_);
    frame.line = running_lines[frames.size()];
    frames.push_back(profile_.frames.Intern(frame));
  }
  return frames;
}

void FoldedStacks::Finish() && {
  later_numbers_ = {};
  later_children_ = {};
  const std::vector<FrameId> frames = InternFrames();
  if (profile_.frames.size() == frames.size()) {
    profile_.stacks = StackTable(std::move(rows_));
    return;
  }
  // Two spellings gave one frame, as "f (a:1)" and "f (a:01)" do.
  std::vector<StackId> stacks(rows_.size());
  for (size_t row = 1; row < rows_.size(); ++row) {
    stacks[row] = profile_.stacks.Intern(stacks[Index(rows_[row].parent)],
                                         frames[Index(rows_[row].frame)]);
  }
  for (Thread& thread : profile_.threads) {
    for (StackId& stack : thread.samples.stacks) stack = stacks[Index(stack)];
  }
}

}  // namespace tickwell
