#include "profiler/analysis/transform_url.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "profiler/base/tables.h"

namespace tickwell {
namespace {

constexpr std::string_view kPathDigits =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._";
constexpr uint32_t kGroupBits = 5;
// Added to every group of a number but the last.
constexpr uint32_t kMoreGroups = 1 << kGroupBits;
constexpr char kRunMark = kPathDigits[kMoreGroups];

std::vector<std::string_view> SplitAt(char separator, std::string_view text) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

Result<uint32_t> ParseDecimalIndex(std::string_view text) {
  uint32_t index = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, index);
  if (parsed.ec == std::errc() && parsed.ptr == end) return index;
  return Fail("expected a table index, found \"{}\"", text);
}

// Takes one number off the front of a path.
Result<uint32_t> TakePathNumber(std::string_view& text) {
  uint64_t number = 0;
  while (!text.empty()) {
    const size_t digit = kPathDigits.find(text.front());
    if (digit == std::string_view::npos) {
      return Fail("\"{}\" is not a digit of a path", text.front());
    }
    text.remove_prefix(1);
    number = number << kGroupBits | digit % kMoreGroups;
    if (number > std::numeric_limits<uint32_t>::max()) {
      return Fail("a number in the path is too large for a function index");
    }
    if (digit < kMoreGroups) return number;
  }
  return Fail("the path ends in an unfinished number");
}

void AppendPathNumber(uint32_t number, std::string& text) {
  uint32_t shift = 0;
  while (number >> shift >= kMoreGroups) shift += kGroupBits;
  for (; shift > 0; shift -= kGroupBits) {
    text += kPathDigits[(number >> shift) % kMoreGroups + kMoreGroups];
  }
  text += kPathDigits[number % kMoreGroups];
}

class UrlParser {
 public:
  explicit UrlParser(Profile& profile)
      : profile_(profile), function_count_(profile.functions.size()) {}

  Result<Transform> ParseEntry(std::string_view entry) {
    std::vector<std::string_view> fields = SplitAt('-', entry);
    const Result<TransformKind> kind = TakeKind(fields);
    TW_RETURN_IF_ERROR(kind);
    const TransformSyntax& syntax = SyntaxOf(*kind);
    const size_t operands = syntax.operand == Operand::kResource ? 2 : 1;
    const size_t expected = 1 + syntax.uses_implementation + operands;
    if (fields.size() != expected) {
      return Fail("expected {} fields, found {}", expected, fields.size());
    }
    Transform transform = {.kind = *kind};
    if (syntax.uses_implementation) {
      transform.implementation =
          ParseImplementation(fields[1]).value_or(Implementation::kCombined);
    }
    if (syntax.operand == Operand::kPath) {
      TW_RETURN_IF_ERROR(ReadPath(fields.back(), transform.path));
    } else if (syntax.operand == Operand::kResource) {
      TW_RETURN_IF_ERROR(ReadResource(fields[2], fields[3], transform));
    } else {
      const Result<FunctionId> function =
          ParseDecimalIndex(fields.back()).and_then([&](uint32_t index) {
            return FunctionAt(index);
          });
      TW_RETURN_IF_ERROR(function);
      transform.function = *function;
    }
    return transform;
  }

 private:
  // Removes the last field if all it does is tell the kind.
  static Result<TransformKind> TakeKind(std::vector<std::string_view>& fields) {
    if (fields[0] == "f" && fields.size() == 4 && fields[3] == "i") {
      fields.pop_back();
      return TransformKind::kFocusInvertedSubtree;
    }
    if (fields[0] == "rec" && fields.size() == 3) {
      return TransformKind::kCollapseDirectRecursion;
    }
    for (const TransformSyntax& syntax : AllTransformSyntax()) {
      if (syntax.url_key == fields[0]) return syntax.kind;
    }
    return Fail("unknown key \"{}\"", fields[0]);
  }

  Result<FunctionId> FunctionAt(uint32_t index) const {
    if (index < function_count_) return FunctionId{index};
    const auto collapsed = collapsed_.find(index);
    if (collapsed != collapsed_.end()) return collapsed->second;
    return Fail("function index {} is outside the profile, which has {}", index,
                function_count_);
  }

  Status ReadPath(std::string_view text, Path& path) {
    if (text.empty()) return Fail("the path is empty");
    uint32_t previous = 0;
    while (!text.empty()) {
      const bool ends_run = text.front() == kRunMark;
      const Result<uint32_t> last = TakePathNumber(text);
      TW_RETURN_IF_ERROR(last);
      TW_RETURN_IF_ERROR(FunctionAt(*last));
      if (!ends_run) {
        previous = *last;
        TW_RETURN_IF_ERROR(Append(previous, path));
      } else if (path.empty()) {
        return Fail("the path starts with the end of a run");
      }
      while (previous != *last) {
        previous = previous < *last ? previous + 1 : previous - 1;
        TW_RETURN_IF_ERROR(Append(previous, path));
      }
    }
    return {};
  }

  Status Append(uint32_t index, Path& path) {
    if (++path_functions_ > kMaxUrlPathFunctions) {
      return Fail("the paths hold more than {} functions",
                  kMaxUrlPathFunctions);
    }
    return FunctionAt(index).map(
        [&](FunctionId function) { path.push_back(function); });
  }

  Status ReadResource(std::string_view resource_field,
                      std::string_view function_field, Transform& transform) {
    const Result<uint32_t> resource = ParseDecimalIndex(resource_field);
    TW_RETURN_IF_ERROR(resource);
    if (*resource == 0 || *resource >= profile_.resources.size()) {
      return Fail(
          "resource index {} is outside the profile, which has {}, counted "
          "from 1",
          *resource, profile_.resources.size() - 1);
    }
    const Result<uint32_t> function = ParseDecimalIndex(function_field);
    TW_RETURN_IF_ERROR(function);
    transform.resource = ResourceId{*resource};
    transform.function = CollapsedFunction(transform.resource, profile_);
    collapsed_[*function] = transform.function;
    return {};
  }

  Profile& profile_;
  const size_t function_count_;
  size_t path_functions_ = 0;
  // Later entries know a collapsed resource by the index that its entry gave.
  Map<uint32_t, FunctionId, "collapsed functions"> collapsed_;
};

std::string_view UrlName(Implementation implementation) {
  if (implementation == Implementation::kScript) return "js";
  return implementation == Implementation::kNative ? "cpp" : "combined";
}

}  // namespace

Result<std::vector<Transform>> ParseTransformUrl(std::string_view text,
                                                 Profile& profile) {
  UrlParser parser(profile);
  std::vector<Transform> transforms;
  for (const std::string_view entry : SplitAt('~', text)) {
    if (entry.empty()) continue;
    Result<Transform> transform = parser.ParseEntry(entry);
    if (!transform) {
      return Fail("entry \"{}\": {}", entry, transform.error().message);
    }
    transforms.push_back(std::move(*transform));
  }
  return transforms;
}

std::string TransformUrl(std::span<const Transform> transforms) {
  std::string text;
  for (const Transform& transform : transforms) {
    const TransformSyntax& syntax = SyntaxOf(transform.kind);
    if (!text.empty()) text += '~';
    text.append(syntax.url_key).append("-");
    if (syntax.uses_implementation) {
      text.append(UrlName(transform.implementation)).append("-");
    }
    if (syntax.operand == Operand::kResource) {
      text += fmt::format("{}-", Index(transform.resource));
    }
    if (syntax.operand != Operand::kPath) {
      text += std::to_string(Index(transform.function));
    }
    for (const FunctionId function : transform.path) {
      AppendPathNumber(Index(function), text);
    }
    if (transform.kind == TransformKind::kFocusInvertedSubtree) text += "-i";
  }
  return text;
}

}  // namespace tickwell
