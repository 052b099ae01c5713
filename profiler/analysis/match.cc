#include "profiler/analysis/match.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "profiler/model/naming.h"

namespace tickwell {
namespace {

// How much of a function's whereabouts must agree.
enum class Strictness { kPath, kFileName, kNameOnly };

struct Candidate {
  std::string_view name;
  std::string_view resource;
  std::string_view file;
  bool is_script = false;
  bool is_after = false;
  int64_t line = 0;
  uint32_t column = 0;
  FunctionId id = {};

  auto Identity() const { return std::tie(name, resource, file, is_script); }
  auto Order() const {
    return std::tuple_cat(Identity(), std::tie(is_after, line, column, id));
  }
};
using Candidates = std::span<const Candidate>;

// A function that is known in both profiles shows how far its neighbours moved.
struct Landmark {
  StringId file;  // This and the line are those of the earlier profile.
  int64_t line;
  int64_t shift;
  // NOLINTNEXTLINE(modernize-use-nullptr): it misreads the defaulted body.
  auto operator<=>(const Landmark&) const = default;
};

class Matcher {
 public:
  Matcher(const Profile& before, const Profile& after)
      : before_(before),
        after_(after),
        matches_(before.functions.size()),
        is_taken_(after.functions.size()) {}

  std::vector<std::optional<FunctionId>> Match() && {
    for (const Strictness strictness :
         {Strictness::kPath, Strictness::kFileName}) {
      const std::vector<Candidate> candidates = SortedCandidates(strictness);
      ForEachGroup(candidates, &Matcher::PairIfUnique);
      std::ranges::sort(landmarks_);
      ForEachGroup(candidates, &Matcher::PairNamesakes);
    }
    ForEachGroup(SortedCandidates(Strictness::kNameOnly), &Matcher::PairMoved);
    return std::move(matches_);
  }

 private:
  bool IsPaired(const Candidate& candidate) const {
    return candidate.is_after ? is_taken_[Index(candidate.id)]
                              : matches_[Index(candidate.id)].has_value();
  }

  static Candidate Describe(const Profile& profile, FunctionId id,
                            Strictness strictness) {
    const Function& function = profile.functions[id];
    const auto place = [&](StringId path) -> std::string_view {
      if (strictness == Strictness::kNameOnly) return {};
      return strictness == Strictness::kPath ? profile.strings[path]
                                             : BaseName(profile.strings[path]);
    };
    return {.name = profile.strings[function.name],
            .resource = place(profile.resources[function.resource].name),
            .file = place(function.file),
            .is_script = function.kind == FunctionKind::kScript,
            .line = function.line,
            .column = function.column,
            .id = id};
  }

  // Paired functions still count against a name's being unique.
  std::vector<Candidate> SortedCandidates(Strictness strictness) const {
    if (paired_ == std::min(matches_.size(), is_taken_.size())) return {};
    std::vector<Candidate> candidates;
    for (const bool is_after : {false, true}) {
      const Profile& profile = is_after ? after_ : before_;
      for (uint32_t id = 0; id < profile.functions.size(); ++id) {
        Candidate candidate = Describe(profile, FunctionId{id}, strictness);
        candidate.is_after = is_after;
        if (strictness == Strictness::kNameOnly || !IsPaired(candidate)) {
          candidates.push_back(candidate);
        }
      }
    }
    std::ranges::sort(candidates, {}, &Candidate::Order);
    return candidates;
  }

  // Calls `pair` with the two sides of each identity that both profiles have.
  void ForEachGroup(Candidates candidates,
                    void (Matcher::*pair)(Candidates, Candidates)) {
    for (auto start = candidates.begin(); start != candidates.end();) {
      const auto end = std::find_if(start, candidates.end(), [&](auto& other) {
        return other.Identity() != start->Identity();
      });
      const auto middle =
          std::ranges::find_if(start, end, &Candidate::is_after);
      if (middle != start && middle != end) {
        (this->*pair)({start, middle}, {middle, end});
      }
      start = end;
    }
  }

  void Pair(const Candidate& before, const Candidate& after) {
    if (IsPaired(before) || IsPaired(after)) return;
    matches_[Index(before.id)] = after.id;
    is_taken_[Index(after.id)] = true;
    ++paired_;
  }

  void PairIfUnique(Candidates before, Candidates after) {
    if (before.size() != 1 || after.size() != 1) return;
    Pair(before[0], after[0]);
    if (before[0].line == 0) return;
    landmarks_.push_back({before_.functions[before[0].id].file, before[0].line,
                          after[0].line - before[0].line});
  }

  void PairMoved(Candidates before, Candidates after) {
    if (before.size() == 1 && after.size() == 1) Pair(before[0], after[0]);
  }

  // Its line, moved as the landmark before it did, or else the one after it.
  std::optional<int64_t> ExpectedLine(const Candidate& before) const {
    const StringId file = before_.functions[before.id].file;
    auto landmark =
        std::ranges::lower_bound(landmarks_, Landmark{file, before.line, 0});
    if (landmark != landmarks_.begin() && landmark[-1].file == file) --landmark;
    if (landmark == landmarks_.end() || landmark->file != file) {
      return std::nullopt;
    }
    return before.line + landmark->shift;
  }

  // Functions of one name in one file, such as anonymous ones, keep their
  // order.
  void PairNamesakes(Candidates before, Candidates after) {
    const bool has_same_count = before.size() == after.size();
    auto next = after.begin();
    for (const Candidate& candidate : before) {
      const std::optional<int64_t> expected = ExpectedLine(candidate);
      if (!expected && has_same_count) continue;
      const int64_t line = expected.value_or(candidate.line);
      const auto found = std::ranges::lower_bound(next, after.end(), line, {},
                                                  &Candidate::line);
      if (found == after.end() || found->line != line) continue;
      Pair(candidate, *found);
      next = found + 1;
    }
    PairInOrder(Unpaired(before), Unpaired(after));
  }

  std::vector<Candidate> Unpaired(Candidates candidates) const {
    std::vector<Candidate> unpaired;
    for (const Candidate& candidate : candidates) {
      if (!IsPaired(candidate)) unpaired.push_back(candidate);
    }
    return unpaired;
  }

  // The longer side passes over a function if its next one is the nearer.
  void PairInOrder(Candidates before, Candidates after) {
    const auto distance = [&](size_t i, size_t j) {
      return std::abs(ExpectedLine(before[i]).value_or(before[i].line) -
                      after[j].line);
    };
    while (!before.empty() && !after.empty()) {
      if (before.size() > after.size() && distance(1, 0) < distance(0, 0)) {
        before = before.subspan(1);
      } else if (after.size() > before.size() &&
                 distance(0, 1) < distance(0, 0)) {
        after = after.subspan(1);
      } else {
        Pair(before[0], after[0]);
        before = before.subspan(1);
        after = after.subspan(1);
      }
    }
  }

  const Profile& before_;
  const Profile& after_;
  std::vector<std::optional<FunctionId>> matches_;
  std::vector<bool> is_taken_;  // By function of `after_`.
  size_t paired_ = 0;
  std::vector<Landmark> landmarks_;
};

}  // namespace

std::vector<std::optional<FunctionId>> MatchFunctions(const Profile& before,
                                                      const Profile& after) {
  return Matcher(before, after).Match();
}

}  // namespace tickwell
