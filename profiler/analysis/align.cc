#include "profiler/analysis/align.h"

#include <algorithm>

#include "profiler/analysis/costs.h"
#include "profiler/analysis/implementation.h"
#include "profiler/analysis/match.h"
#include "profiler/analysis/stacks.h"
#include "profiler/analysis/unnamed_code.h"
#include "profiler/model/merge.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

// The name of the function that gathers this one, if it is only an address.
std::optional<std::string> PoolName(const Profile& profile, FunctionId id) {
  if (IsUnnamedCode(profile, id)) return "0x...";
  const std::optional<std::string_view> library = LibraryOfUnnamed(profile, id);
  if (!library) return std::nullopt;
  return fmt::format("{}+0x...", *library);
}

bool IsStateFrame(const Profile& profile, FrameId frame) {
  const std::string_view name =
      profile.strings[profile.functions[profile.frames[frame].function].name];
  return name == kGarbageCollectorName || name == kCompilerName;
}

// V8 puts its own at the root, where there is no caller to fold one into.
bool HasStateFrames(const Profile& profile) {
  const std::vector<uint8_t> sampled = SampledStacks(profile);
  for (uint32_t row = 1; row < sampled.size(); ++row) {
    const StackId stack{row};
    if (sampled[row] && profile.stacks.parent(stack) != StackId::kEmpty &&
        IsStateFrame(profile, profile.stacks.frame(stack)))
      return true;
  }
  return false;
}

void FoldStateFrames(Profile& profile) {
  RewriteStacks(
      profile, [&](Rewritten caller, FrameId frame, StackDraft& draft) {
        const bool is_folded =
            caller.stack != StackId::kEmpty && IsStateFrame(profile, frame);
        return is_folded ? caller : Rewritten{draft.Add(caller.stack, frame)};
      });
}

// Copies the rows of the earlier profile into the later one.
class Aligner {
 public:
  Aligner(const Profile& before, Profile& after)
      : before_(before),
        after_(after),
        matches_(MatchFunctions(before, after)) {}

  void PoolAddressesOfAfter() {
    std::vector<bool> is_matched(after_.functions.size());
    for (const std::optional<FunctionId>& match : matches_) {
      if (match) is_matched[Index(*match)] = true;
    }
    std::vector<FrameId> pooled(after_.frames.size());
    bool has_pooled = false;
    for (uint32_t id = 0; id < pooled.size(); ++id) {
      pooled[id] = FrameId{id};
      Frame frame = after_.frames[FrameId{id}];
      if (is_matched[Index(frame.function)]) continue;
      if (const auto name = PoolName(after_, frame.function)) {
        frame.function = Pool(*name, after_.functions[frame.function].resource);
        pooled[id] = after_.frames.Intern(frame);
        has_pooled = true;
      }
    }
    if (!has_pooled) return;
    RewriteStacks(after_, [&](Rewritten caller, FrameId id, StackDraft& draft) {
      return Rewritten{draft.Add(caller.stack, pooled[Index(id)])};
    });
  }

  // Makes `threads`, which were the earlier profile's, refer to the later one.
  void MoveThreads(std::vector<Thread>& threads) {
    const std::vector<StackId> stacks = CopyStacks();
    const std::vector<LabelSetId> label_sets = CopyLabelSets();
    for (Thread& thread : threads) {
      Samples& samples = thread.samples;
      for (StackId& stack : samples.stacks) stack = stacks[Index(stack)];
      for (StringId& state : samples.vm_states) state = Copy(state);
      for (LabelSetId& set : samples.labels) set = label_sets[Index(set)];
      for (Marker& marker : thread.markers) {
        marker.name = Copy(marker.name);
        marker.detail = Copy(marker.detail);
      }
    }
  }

 private:
  FunctionId Pool(std::string_view name, ResourceId resource) {
    return after_.functions.Intern(
        {.name = after_.strings.Intern(name), .resource = resource});
  }

  StringId Copy(StringId text) {
    if (text == StringId::kEmpty) return text;
    return after_.strings.Intern(before_.strings[text]);
  }

  FunctionId Copy(FunctionId id) {
    if (matches_[Index(id)]) return *matches_[Index(id)];
    Function function = before_.functions[id];
    const Resource& resource = before_.resources[function.resource];
    function.resource =
        after_.resources.Intern({Copy(resource.name), resource.is_library});
    if (const auto name = PoolName(before_, id)) {
      return Pool(*name, function.resource);
    }
    function.name = Copy(function.name);
    function.file = Copy(function.file);
    // Another function may have moved to the line that this one had.
    for (const size_t known = after_.functions.size();; ++function.ordinal) {
      const FunctionId copy = after_.functions.Intern(function);
      if (Index(copy) >= known) return copy;
    }
  }

  std::vector<StackId> CopyStacks() {
    std::vector<FunctionId> functions(before_.functions.size());
    for (uint32_t id = 0; id < functions.size(); ++id) {
      functions[id] = Copy(FunctionId{id});
    }
    // Lines and addresses of the earlier build mean nothing in the later one.
    std::vector<FrameId> frames;
    frames.reserve(before_.frames.size());
    for (const Frame& frame : before_.frames) {
      frames.push_back(after_.frames.Intern(
          {.function = functions[Index(frame.function)],
           .category = frame.category,
           .subcategory = Copy(frame.subcategory),
           .is_inlined = frame.is_inlined,
           .is_runtime_internal = frame.is_runtime_internal}));
    }
    std::vector<StackId> stacks(before_.stacks.size());
    for (uint32_t row = 1; row < stacks.size(); ++row) {
      const StackId stack{row};
      stacks[row] =
          after_.stacks.Intern(stacks[Index(before_.stacks.parent(stack))],
                               frames[Index(before_.stacks.frame(stack))]);
    }
    return stacks;
  }

  std::vector<LabelSetId> CopyLabelSets() {
    std::vector<LabelSetId> copies;
    for (LabelSet labels : before_.label_sets) {
      for (Label& label : labels) label = {Copy(label.key), Copy(label.value)};
      copies.push_back(after_.InternLabels(std::move(labels)));
    }
    return copies;
  }

  const Profile& before_;
  Profile& after_;
  const std::vector<std::optional<FunctionId>> matches_;
};

}  // namespace

Result<AlignedProfiles> AlignProfiles(Profile before, Profile after,
                                      bool has_variances) {
  if (!has_variances) {
    KeepWeights({before.default_weight}, before);
    KeepWeights({after.default_weight}, after);
  }
  const WeightType old_type = before.weight_types.front();
  const WeightType new_type = after.weight_types.front();
  const std::string difference = fmt::format(
      "the first profile measures {} and the second {}",
      DescribeWeightTypes({old_type}), DescribeWeightTypes({new_type}));
  const bool has_one_unit = old_type.unit == new_type.unit;
  if (!has_one_unit && old_type.unit != "count" && new_type.unit != "count") {
    return Fail("{}; choose a weight that both have with --sample-type",
                difference);
  }

  const bool before_has_states = HasStateFrames(before);
  const bool folds_states = before_has_states != HasStateFrames(after);
  if (folds_states) FoldStateFrames(before_has_states ? before : after);
  Aligner aligner(before, after);
  aligner.PoolAddressesOfAfter();
  aligner.MoveThreads(before.threads);
  after.threads.insert(after.threads.begin(),
                       std::make_move_iterator(before.threads.begin()),
                       std::make_move_iterator(before.threads.end()));
  AlignedProfiles aligned = {.profile = std::move(after),
                             .before_thread_count = before.threads.size(),
                             .before_recording = std::move(before.recording)};
  if (!has_one_unit) {
    NormalizeBefore(aligned);
    aligned.warnings.push_back(
        difference + ", so the first is scaled to the second's total");
  } else if (old_type.type != new_type.type && old_type.type != "time" &&
             new_type.type != "time") {
    aligned.warnings.push_back(difference);
  }
  if (folds_states) {
    aligned.warnings.push_back(
        fmt::format("only the {} profile has {} or {} frames, so their callers "
                    "get their time",
                    before_has_states ? "first" : "second",
                    kGarbageCollectorName, kCompilerName));
  }
  return aligned;
}

void ScaleWeight(double factor, Samples& samples, size_t row) {
  double scale = 1;
  for (std::vector<double>& column : samples.weights) {
    scale *= factor;  // A variance grows with the square.
    column[row] *= scale;
  }
}

void ScaleWeights(double factor, std::span<Thread> threads) {
  for (Thread& thread : threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row)
      ScaleWeight(factor, thread.samples, row);
  }
}

void NormalizeBefore(AlignedProfiles& aligned) {
  const double before = CostOfThreads(aligned.profile, aligned.before()).weight;
  const double after = CostOfThreads(aligned.profile, aligned.after()).weight;
  if (before == 0 || after == 0) return;
  ScaleWeights(
      after / before,
      std::span(aligned.profile.threads).first(aligned.before_thread_count));
}

}  // namespace tickwell
