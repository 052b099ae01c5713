#include "profiler/model/merge.h"

#include <algorithm>
#include <utility>

#include "profiler/model/rate_warnings.h"

namespace tickwell {
namespace {

// Gives each row of one profile its id in another.
class RowImporter {
 public:
  RowImporter(const Profile& from, Profile& to) {
    for (uint32_t row = 0; row < from.strings.size(); ++row) {
      strings_.push_back(to.strings.Intern(from.strings[StringId{row}]));
    }
    ImportFrames(from, ImportFunctions(from, to), to);
    for (LabelSet labels : from.label_sets) {
      for (Label& label : labels) {
        Translate(label.key);
        Translate(label.value);
      }
      label_sets_.push_back(to.InternLabels(std::move(labels)));
    }
    for (uint32_t row = 1; row < from.stacks.size(); ++row) {
      stacks_.push_back(
          to.stacks.Intern(stacks_[Index(from.stacks.parent(StackId{row}))],
                           frames_[Index(from.stacks.frame(StackId{row}))]));
    }
  }

  void Translate(Thread& thread) const {
    for (StackId& id : thread.samples.stacks) id = stacks_[Index(id)];
    for (LabelSetId& id : thread.samples.labels) id = label_sets_[Index(id)];
    for (StringId& id : thread.samples.vm_states) Translate(id);
    for (Marker& marker : thread.markers) {
      Translate(marker.name);
      Translate(marker.detail);
    }
  }

 private:
  void Translate(StringId& id) const { id = strings_[Index(id)]; }

  std::vector<FunctionId> ImportFunctions(const Profile& from,
                                          Profile& to) const {
    std::vector<ResourceId> resources;
    for (Resource resource : from.resources) {
      Translate(resource.name);
      resources.push_back(to.resources.Intern(resource));
    }
    std::vector<FunctionId> functions;
    for (Function function : from.functions) {
      Translate(function.name);
      Translate(function.file);
      function.resource = resources[Index(function.resource)];
      functions.push_back(to.functions.Intern(function));
    }
    return functions;
  }

  void ImportFrames(const Profile& from,
                    const std::vector<FunctionId>& functions, Profile& to) {
    std::vector<ModuleId> modules;
    for (Module module : from.modules) {
      Translate(module.path);
      Translate(module.build_id);
      modules.push_back(to.modules.Intern(module));
    }
    for (Frame frame : from.frames) {
      Translate(frame.subcategory);
      frame.function = functions[Index(frame.function)];
      frame.module = modules[Index(frame.module)];
      frames_.push_back(to.frames.Intern(frame));
    }
  }

  std::vector<StringId> strings_;
  std::vector<FrameId> frames_;
  std::vector<LabelSetId> label_sets_;
  std::vector<StackId> stacks_ = {StackId::kEmpty};
};

bool MeasureTheSame(const WeightType& a, const WeightType& b) {
  return a.unit == b.unit &&
         (a.type == b.type || a.type == "time" || b.type == "time");
}

bool HasSamples(const Profile& profile) {
  return std::any_of(profile.threads.begin(), profile.threads.end(),
                     [](const Thread& t) { return t.samples.size() > 0; });
}

int64_t AddTimes(int64_t a, int64_t b) {
  return std::clamp(a + b, -kMaxTimeNs, kMaxTimeNs);
}

void ShiftTimes(int64_t shift_ns, Thread& thread) {
  for (int64_t& time : thread.samples.times_ns) time = AddTimes(time, shift_ns);
  for (Marker& marker : thread.markers) {
    marker.start_ns = AddTimes(marker.start_ns, shift_ns);
    if (marker.end_ns) marker.end_ns = AddTimes(*marker.end_ns, shift_ns);
  }
}

void MergeSetting(const std::string& next, std::string& merged) {
  if (next.empty() || next == merged) return;
  merged = merged.empty() ? next : "mixed";
}

void KeepWeightsWithWarning(const std::vector<size_t>& columns,
                            Profile& profile) {
  for (size_t column = 0; column < profile.weight_types.size(); ++column) {
    if (std::count(columns.begin(), columns.end(), column) > 0) continue;
    // Each row's ticks still say this.
    if (profile.weight_types[column].type == "samples") continue;
    profile.recording.warnings.push_back(
        fmt::format("{} is left out, because not every merged profile has it",
                    DescribeWeightTypes({profile.weight_types[column]})));
  }
  KeepWeights(columns, profile);
}

void SumRepeats(std::vector<Deoptimization>& rows) {
  std::ranges::sort(rows, {}, &Deoptimization::key);
  std::vector<Deoptimization> sums;
  for (Deoptimization& row : rows) {
    if (!sums.empty() && sums.back().key() == row.key()) {
      sums.back().count += row.count;
    } else {
      sums.push_back(std::move(row));
    }
  }
  rows = std::move(sums);
}

void RemoveRepeats(std::vector<std::string>& lines) {
  Set<std::string, "merged warnings"> seen;
  std::erase_if(lines, [&](const std::string& line) {
    return !seen.insert(line).second;
  });
}

}  // namespace

Status ProfileMerger::Add(Profile profile) {
  const bool has_samples = HasSamples(profile);
  if (has_samples && has_samples_) {
    TW_RETURN_IF_ERROR(MatchWeights(profile));
  } else if (has_samples || inputs_.empty()) {
    merged_.weight_types = profile.weight_types;
    merged_.default_weight = profile.default_weight;
  }
  has_samples_ |= has_samples;

  const Recording recording = std::exchange(profile.recording, {});
  if (inputs_.empty()) {
    merged_ = std::move(profile);
  } else {
    const RowImporter importer(profile, merged_);
    for (Thread& thread : profile.threads) {
      importer.Translate(merged_.threads.emplace_back(std::move(thread)));
    }
  }
  MergeRecording(recording);
  inputs_.push_back(
      {merged_.threads.size(), recording.start_unix_ns, recording.duration_ns});
  return {};
}

Profile ProfileMerger::Finish() && {
  Recording& recording = merged_.recording;
  SumRepeats(recording.deoptimizations);
  size_t row = 0;
  for (const Input& input : inputs_) {
    const int64_t shift_ns =
        input.start_unix_ns == 0
            ? 0
            : AddTimes(input.start_unix_ns, -recording.start_unix_ns);
    recording.duration_ns =
        std::max(recording.duration_ns, AddTimes(input.duration_ns, shift_ns));
    for (; row < input.end_thread; ++row) {
      Thread& thread = merged_.threads[row];
      if (shift_ns != 0) ShiftTimes(shift_ns, thread);
      thread.samples.weights.resize(merged_.weight_types.size());
    }
  }
  if (inputs_.size() > 1) UpdateRateWarnings(recording);
  RemoveRepeats(recording.warnings);
  return std::move(merged_);
}

Status ProfileMerger::MatchWeights(Profile& next) {
  std::vector<size_t> ours;
  std::vector<size_t> theirs;
  const auto find_match = [&](const WeightType& type, auto is_match) {
    for (size_t other = 0; other < next.weight_types.size(); ++other) {
      if (is_match(type, next.weight_types[other]) &&
          std::count(theirs.begin(), theirs.end(), other) == 0) {
        return std::optional(other);
      }
    }
    return std::optional<size_t>();
  };
  for (size_t column = 0; column < merged_.weight_types.size(); ++column) {
    const WeightType& type = merged_.weight_types[column];
    auto match = find_match(type, std::equal_to<>());
    if (!match) match = find_match(type, MeasureTheSame);
    if (!match) continue;
    ours.push_back(column);
    theirs.push_back(*match);
  }
  if (ours.empty()) {
    return Fail("cannot merge a profile of {} into one of {}",
                DescribeWeightTypes(next.weight_types),
                DescribeWeightTypes(merged_.weight_types));
  }
  if (ours.size() < merged_.weight_types.size()) {
    KeepWeightsWithWarning(ours, merged_);
  }
  KeepWeightsWithWarning(theirs, next);
  return {};
}

void ProfileMerger::MergeRecording(const Recording& next) {
  Recording& merged = merged_.recording;
  if (merged.title.empty()) merged.title = next.title;
  if (merged.directory.empty()) merged.directory = next.directory;
  MergeSetting(next.engine, merged.engine);
  MergeSetting(next.mode, merged.mode);
  merged.period_ns = std::max(merged.period_ns, next.period_ns);
  merged.requested_period_ns =
      std::max(merged.requested_period_ns, next.requested_period_ns);
  if (merged.start_unix_ns == 0 ||
      (next.start_unix_ns != 0 && next.start_unix_ns < merged.start_unix_ns)) {
    merged.start_unix_ns = next.start_unix_ns;
    merged.start_monotonic_ns = next.start_monotonic_ns;
  }
  merged.cpu_time_ns = AddTimes(merged.cpu_time_ns, next.cpu_time_ns);
  merged.deoptimizations.insert(merged.deoptimizations.end(),
                                next.deoptimizations.begin(),
                                next.deoptimizations.end());
  for (const Counter& counter : next.counters) {
    const auto [slot, is_new] =
        counter_rows_.try_emplace(counter.name, merged.counters.size());
    if (is_new) {
      merged.counters.push_back(counter);
    } else {
      merged.counters[slot->second].value += counter.value;
    }
  }
  merged.warnings.insert(merged.warnings.end(), next.warnings.begin(),
                         next.warnings.end());
}

void KeepWeights(const std::vector<size_t>& columns, Profile& profile) {
  const auto keep = [&](auto& all) {
    std::remove_reference_t<decltype(all)> kept;
    for (const size_t column : columns) kept.push_back(std::move(all[column]));
    all = std::move(kept);
  };
  for (Thread& thread : profile.threads) {
    thread.samples.weights.resize(profile.weight_types.size());
    keep(thread.samples.weights);
  }
  keep(profile.weight_types);
  const size_t position =
      std::find(columns.begin(), columns.end(), profile.default_weight) -
      columns.begin();
  profile.default_weight = std::min(position, columns.size() - 1);
}

std::string DescribeWeightTypes(const std::vector<WeightType>& types) {
  std::string text;
  for (const WeightType& type : types) {
    if (!text.empty()) text += ", ";
    text += fmt::format("{} ({})", type.type, type.unit);
  }
  return text;
}

}  // namespace tickwell
