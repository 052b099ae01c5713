#include "profiler/analysis/names.h"

#include <algorithm>
#include <numeric>

#include "profiler/analysis/short_names.h"
#include "profiler/analysis/stacks.h"
#include "profiler/base/tables.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

constexpr size_t kListedNames = 10;
constexpr size_t kSuggestedNames = 5;
// Bounds the work of comparing two names.
constexpr size_t kComparedBytes = 64;

std::string QuoteNames(std::span<const std::string> listed, size_t count) {
  if (count == 0) return "none";
  std::string text;
  for (const std::string& name : listed) {
    text += fmt::format("{}\"{}\"", text.empty() ? "" : ", ", name);
  }
  if (count > listed.size()) {
    text += fmt::format(" and {} more", count - listed.size());
  }
  return text;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  a = a.substr(0, kComparedBytes);
  b = b.substr(0, kComparedBytes);
  size_t row[kComparedBytes + 1];
  std::iota(row, row + b.size() + 1, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < b.size(); ++i) {
      const size_t replaced = diagonal + (letter != b[i]);
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, diagonal + 1, row[i] + 1});
    }
  }
  return row[b.size()];
}

// The indexes of the names most like `text`. Containing it counts as one typo,
// so that "parse" finds "json::Reader::parse(char const*)".
std::vector<size_t> NearestNames(std::string_view text,
                                 std::span<const std::string_view> names) {
  const std::string wanted = LowerCase(text);
  std::vector<std::tuple<size_t, size_t, size_t>> ranked;
  ranked.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string name = LowerCase(names[i]);
    const size_t distance = EditDistance(wanted, name);
    const bool contains = name.find(wanted) != std::string::npos;
    ranked.emplace_back(contains ? std::min<size_t>(distance, 1) : distance,
                        distance, i);
  }
  std::vector<size_t> nearest(std::min(ranked.size(), kSuggestedNames));
  std::ranges::partial_sort(ranked, ranked.begin() + nearest.size());
  for (size_t i = 0; i < nearest.size(); ++i) nearest[i] = get<2>(ranked[i]);
  return nearest;
}

// Every way to name a function, the most familiar first. The last is unique.
std::vector<std::string> Spellings(const Profile& profile, FunctionId id,
                                   std::string_view name) {
  const Function& function = profile.functions[id];
  const std::string_view path = profile.strings[function.file];
  const std::string_view resource =
      profile.strings[profile.resources[function.resource].name];
  std::vector<std::string> spellings = {profile.DisplayName(id),
                                        std::string(name)};
  for (const std::string_view file : {path, BaseName(path)}) {
    if (file.empty()) continue;
    spellings.push_back(fmt::format("{} ({}:{})", name, file, function.line));
    spellings.push_back(fmt::format("{} ({})", name, file));
    spellings.push_back(fmt::format("{} ({}:{}:{})", name, file, function.line,
                                    function.column));
  }
  if (!resource.empty()) {
    spellings.push_back(fmt::format("{} ({})", name, resource));
  }
  spellings.push_back(fmt::format("{} #{}", name, Index(id)));
  return spellings;
}

std::string_view NameOfFunction(const Profile& profile, FunctionId id) {
  return profile.strings[profile.functions[id].name];
}

bool AnswersAs(const Profile& profile, FunctionId id, std::string_view name,
               std::string_view text) {
  if (!text.starts_with(name)) return false;
  if (text.size() == name.size()) return true;
  const std::vector<std::string> spellings = Spellings(profile, id, name);
  return std::ranges::find(spellings, text) != spellings.end();
}

bool AnswersTo(const Profile& profile, FunctionId id, std::string_view text) {
  return AnswersAs(profile, id, NameOfFunction(profile, id), text);
}

bool AnswersInShort(const Profile& profile, FunctionId id,
                    std::string_view text) {
  return std::ranges::any_of(kNameDetails, [&](NameDetail detail) {
    return AnswersAs(profile, id,
                     ShortName(NameOfFunction(profile, id), detail), text);
  });
}

// Keeps the candidates that are preferred, if any are.
template <typename IsPreferred>
void Prefer(std::vector<FunctionId>& candidates, IsPreferred is_preferred) {
  if (std::ranges::any_of(candidates, is_preferred)) {
    std::erase_if(candidates, std::not_fn(is_preferred));
  }
}

// The first spelling of `id` that none of `others` answers to.
std::string SpellApart(const Profile& profile, FunctionId id,
                       std::span<const FunctionId> others) {
  const std::vector<std::string> spellings =
      Spellings(profile, id, NameOfFunction(profile, id));
  for (const std::string& spelling : spellings) {
    if (std::ranges::none_of(others, [&](FunctionId other) {
          return other != id && AnswersTo(profile, other, spelling);
        })) {
      return spelling;
    }
  }
  return spellings.back();
}

Error AmbiguousFunction(const Profile& profile, std::string_view text,
                        std::span<const FunctionId> candidates) {
  std::vector<std::string> listed;
  for (size_t i = 0; i < std::min(candidates.size(), kListedNames); ++i) {
    listed.push_back(SpellApart(profile, candidates[i], candidates));
  }
  return {fmt::format("{} functions are called \"{}\"; give one of {}",
                      candidates.size(), text,
                      QuoteNames(listed, candidates.size()))};
}

Error UnknownFunction(const Profile& profile, std::string_view text) {
  std::vector<std::string_view> names;
  names.reserve(profile.functions.size());
  for (const Function& function : profile.functions) {
    names.push_back(profile.strings[function.name]);
  }
  std::vector<std::string> listed;
  for (const size_t id :
       NearestNames(text.substr(0, text.rfind(" (")), names)) {
    listed.push_back(profile.DisplayName(static_cast<FunctionId>(id)));
  }
  return {fmt::format("no function is called \"{}\"; nearest: {}", text,
                      QuoteNames(listed, listed.size()))};
}

std::vector<std::string> SplitPath(std::string_view text) {
  std::vector<std::string> names(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\\;")) {
      names.back() += text[++i];
    } else if (text[i] == ';') {
      names.emplace_back();
    } else {
      names.back() += text[i];
    }
  }
  return names;
}

std::string_view TrimSpaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

Result<FunctionId> FindFunction(const Profile& profile, std::string_view text) {
  std::vector<FunctionId> found;
  for (const auto answers : {AnswersTo, AnswersInShort}) {
    for (uint32_t id = 0; id < profile.functions.size(); ++id) {
      if (answers(profile, FunctionId{id}, text)) {
        found.push_back(FunctionId{id});
      }
    }
    if (!found.empty()) break;
  }
  if (found.empty()) {
    if (TrimSpaces(text) != text)
      return FindFunction(profile, TrimSpaces(text));
    if (text.ends_with("()") && !text.ends_with("()()"))
      return FindFunction(profile, text.substr(0, text.size() - 2));
    return tl::unexpected(UnknownFunction(profile, text));
  }
  if (found.size() == 1) return found.front();

  const std::vector<bool> sampled = SampledFunctions(profile);
  Prefer(found, [&](FunctionId id) { return sampled[Index(id)]; });
  Prefer(found, [&](FunctionId id) {
    const Function& function = profile.functions[id];
    // With no file or resource, a function has no better spelling.
    if (profile.strings[function.name] == text) {
      return function.file == StringId::kEmpty &&
             function.resource == ResourceId::kNone;
    }
    return profile.DisplayName(id) == text;
  });
  if (found.size() == 1) return found.front();
  return tl::unexpected(AmbiguousFunction(profile, text, found));
}

Result<std::vector<FunctionId>> FindPath(const Profile& profile,
                                         std::string_view text) {
  std::vector<FunctionId> path;
  Map<std::string, FunctionId, "functions of a path"> known;
  for (const std::string& name : SplitPath(text)) {
    const auto [slot, is_new] = known.try_emplace(name, FunctionId{});
    if (is_new) {
      const Result<FunctionId> function = FindFunction(profile, name);
      TW_RETURN_IF_ERROR(function);
      slot->second = *function;
    }
    path.push_back(slot->second);
  }
  return path;
}

Result<ResourceId> FindResource(const Profile& profile, std::string_view text) {
  std::vector<std::string_view> names;
  std::vector<std::string> listed;
  ResourceId by_base_name = ResourceId::kNone;
  for (uint32_t id = 1; id < profile.resources.size(); ++id) {
    const std::string_view name =
        profile.strings[profile.resources[ResourceId{id}].name];
    if (name == text) return ResourceId{id};
    if (BaseName(name) == text) {
      by_base_name = ResourceId{id};
      listed.emplace_back(name);
    }
    names.push_back(name);
  }
  if (listed.size() == 1) return by_base_name;
  if (!listed.empty()) {
    return Fail(
        "several scripts or libraries are called \"{}\"; give one of {}", text,
        ListNames(std::move(listed)));
  }
  for (const size_t i : NearestNames(text, names))
    listed.emplace_back(names[i]);
  return Fail("no script or library is called \"{}\"; nearest: {}", text,
              QuoteNames(listed, listed.size()));
}

std::string ListNames(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const size_t count = names.size();
  names.resize(std::min(count, kListedNames));
  return QuoteNames(names, count);
}

}  // namespace tickwell
