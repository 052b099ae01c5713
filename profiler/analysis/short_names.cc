#include "profiler/analysis/short_names.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace tickwell {
namespace {

bool IsNameLetter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return byte >= 0x80 || letter == '_' || (letter >= '0' && letter <= '9') ||
         ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

// The length of the bracketed group that `text` starts with, or 0 if it is not
// closed. Inside parentheses, < and > may be comparisons.
size_t GroupLength(std::string_view text) {
  int parentheses = 0;
  int angles = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    parentheses += (text[i] == '(') - (text[i] == ')');
    if (parentheses > 0) continue;
    angles += (text[i] == '<') - (text[i] == '>' && text[i - 1] != '-');
    if (angles == 0) return i + 1;
  }
  return 0;
}

class NameShortener {
 public:
  NameShortener(std::string_view name, NameDetail detail)
      : rest_(name), detail_(detail) {}

  std::optional<std::string> Shorten() && {
    while (!rest_.empty()) {
      if (!ReadPart()) return std::nullopt;
    }
    if (open_paths_ != 0) return std::nullopt;
    return text_.substr(name_start_);
  }

 private:
  enum class Part { kOther, kName, kTemplateArguments };

  void Take(size_t length, bool is_kept = true) {
    if (is_kept) text_ += rest_.substr(0, length);
    rest_.remove_prefix(length);
  }

  bool ReadPart() {
    const Part previous = std::exchange(previous_, Part::kOther);
    if (IsNameLetter(rest_[0])) {
      ReadWord();
    } else if (rest_.starts_with("[abi:") && rest_.find(']') != rest_.npos) {
      Take(rest_.find(']') + 1, detail_.template_arguments);
      previous_ = previous;
    } else if (rest_[0] == '(') {
      return ReadParentheses(previous);
    } else if (rest_.starts_with("::<") && !rest_.starts_with("::<impl ") &&
               !rest_.starts_with("::<lambda")) {
      Take(2, detail_.template_arguments);  // Rust's "f::<T>".
      return ReadTemplateArguments();
    } else if (rest_[0] == '<' && previous == Part::kName) {
      return ReadTemplateArguments();
    } else {
      // These brackets are those of Rust's "<Type as Trait>::f".
      open_paths_ += (rest_[0] == '<') - (rest_[0] == '>' && open_paths_ > 0);
      Take(1);
      if (text_.back() == ' ' && open_paths_ == 0 && !is_in_operator_) {
        after_space_ = text_.size();
      }
    }
    return true;
  }

  void ReadWord() {
    const size_t length =
        std::ranges::find_if_not(rest_, IsNameLetter) - rest_.begin();
    const bool is_operator = rest_.substr(0, length) == "operator";
    Take(length);
    previous_ = Part::kName;
    if (!is_operator) return;
    is_in_operator_ = true;
    for (const std::string_view symbol :
         {"()", "[]", " new[]", " delete[]", "<=>", "<<=", "<<", "<=", "<"}) {
      if (!rest_.starts_with(symbol)) continue;
      Take(symbol.size());
      if (rest_.starts_with(" <")) Take(1, detail_.template_arguments);
      return;
    }
    Take(std::min(rest_.find_first_not_of("+-*/%^&|~!=>,"), rest_.size()));
  }

  bool ReadTemplateArguments() {
    const size_t length = GroupLength(rest_);
    Take(length, detail_.template_arguments);
    previous_ = Part::kTemplateArguments;
    return length > 0;
  }

  bool ReadParentheses(Part previous) {
    const size_t length = GroupLength(rest_);
    // "(anonymous namespace)" follows no name. A conversion's may end in "*".
    const bool has_parameters = previous != Part::kOther || is_in_operator_;
    const bool is_kept = !has_parameters || detail_.parameters;
    Take(length, is_kept);
    if (!has_parameters) return length > 0;
    for (const std::string_view word : {" const", " volatile", " &&", " &"}) {
      if (rest_.starts_with(word)) Take(word.size(), is_kept);
    }
    // Only a template's name starts with its return type.
    if (previous == Part::kTemplateArguments) name_start_ = after_space_;
    is_in_operator_ = false;
    return length > 0;
  }

  std::string_view rest_;
  const NameDetail detail_;
  std::string text_;
  Part previous_ = Part::kOther;
  size_t after_space_ = 0;  // In `text_`, as is the next.
  size_t name_start_ = 0;
  int open_paths_ = 0;
  bool is_in_operator_ = false;  // Whose name may have spaces.
};

}  // namespace

std::string ShortName(std::string_view name, NameDetail detail) {
  if (name.find_first_of("(<") == std::string_view::npos) {
    return std::string(name);
  }
  const std::optional<std::string> text = NameShortener(name, detail).Shorten();
  return text && !text->empty() ? *text : std::string(name);
}

}  // namespace tickwell
