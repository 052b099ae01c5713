#include "profiler/analysis/filters.h"

#include <algorithm>

#include "profiler/analysis/costs.h"
#include "profiler/analysis/names.h"
#include "profiler/analysis/stacks.h"
#include "profiler/analysis/thread_states.h"
#include "profiler/base/glob.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

bool IsCalled(const Thread& thread, const std::string& name) {
  return ThreadName(thread) == name || std::to_string(thread.tid) == name;
}

std::string ListThreads(const Profile& profile) {
  std::vector<std::string> names;
  names.reserve(profile.threads.size());
  for (const Thread& thread : profile.threads) {
    names.push_back(ThreadName(thread));
  }
  return ListNames(std::move(names));
}

// Dividing rounds as reading a decimal does, so a bound of 0.3 is exact.
double Seconds(int64_t ns) { return static_cast<double>(ns) / 1e9; }

// Returns false if no part of the wait is in the range.
bool ClipWait(const TimeRange& range, double length_ns, size_t row,
              Samples& samples) {
  const auto nanoseconds = [](double seconds) -> int64_t {
    return std::clamp<double>(seconds * 1e9 + 0.5, -kMaxTimeNs, kMaxTimeNs);
  };
  const int64_t start_ns = samples.times_ns[row];
  const int64_t from_ns = std::max(start_ns, nanoseconds(range.from_seconds));
  const double kept_ns = std::min<double>(
      length_ns - (from_ns - start_ns),
      static_cast<double>(nanoseconds(range.to_seconds)) - from_ns);
  if (kept_ns <= 0) return false;
  if (kept_ns == length_ns) return true;
  samples.times_ns[row] = from_ns;
  for (std::vector<double>& column : samples.weights) {
    column[row] = column[row] / length_ns * kept_ns;
  }
  samples.ticks[row] =
      std::max(1.0, samples.ticks[row] / length_ns * kept_ns + 0.5);
  return true;
}

// What a label set has for one key.
enum class LabelMatch : uint8_t { kAbsent, kWanted, kOther };

void KeepMarkersOfLabel(const std::vector<LabelMatch>& matches,
                        Thread& thread) {
  if (thread.markers.empty()) return;
  const Samples& samples = thread.samples;
  std::vector<int64_t> all = samples.times_ns;
  std::vector<int64_t> wanted;
  std::vector<int64_t> others;
  for (size_t row = 0; row < all.size(); ++row) {
    const LabelMatch match = matches[Index(samples.labels[row])];
    if (match == LabelMatch::kWanted) wanted.push_back(all[row]);
    if (match == LabelMatch::kOther) others.push_back(all[row]);
  }
  for (auto* times : {&all, &wanted, &others}) std::ranges::sort(*times);
  std::erase_if(thread.markers, [&](const Marker& marker) {
    int64_t first_ns = marker.start_ns;
    int64_t last_ns = marker.end_ns ? *marker.end_ns - 1 : first_ns;
    const auto has_one = [&](const std::vector<int64_t>& times) {
      const auto next = std::ranges::lower_bound(times, first_ns);
      return next != times.end() && *next <= last_ns;
    };
    if (!has_one(all)) {  // The samples on both sides speak for it.
      const auto next = std::ranges::lower_bound(all, first_ns);
      if (next != all.begin()) first_ns = next[-1];
      if (next != all.end()) last_ns = *next;
    }
    return !has_one(wanted) || has_one(others);
  });
}

}  // namespace

bool IsAmong(const Thread& thread, std::span<const std::string> names) {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return IsCalled(thread, name); });
}

Result<std::vector<bool>> ChooseThreads(std::span<const std::string> names,
                                        const Profile& profile) {
  std::vector<bool> chosen(profile.threads.size());
  const auto choose = [&](auto matches) {
    bool has_found = false;
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (matches(profile.threads[i])) chosen[i] = has_found = true;
    }
    return has_found;
  };
  for (const std::string& name : names) {
    if (!choose([&](const Thread& thread) { return IsCalled(thread, name); }) &&
        !choose([&](const Thread& thread) {
          return Matches(ThreadName(thread), name.c_str());
        })) {
      return Fail("no thread has the name or id \"{}\"; the profile has {}",
                  name, ListThreads(profile));
    }
  }
  return chosen;
}

Status KeepThreads(std::span<const std::string> names, Profile& profile) {
  const Result<std::vector<bool>> chosen = ChooseThreads(names, profile);
  TW_RETURN_IF_ERROR(chosen);
  std::vector<Thread> kept;
  for (size_t i = 0; i < chosen->size(); ++i) {
    if ((*chosen)[i]) kept.push_back(std::move(profile.threads[i]));
  }
  profile.threads = std::move(kept);
  return {};
}

Status KeepRange(const TimeRange& range, Profile& profile) {
  bool drops_other_types = false;
  for (const Thread& thread : profile.threads) {
    if (thread.samples.times_ns.size() == thread.samples.size()) continue;
    if (!CostOfThreads(profile, {&thread, 1}).empty()) {
      return Fail(
          "a range needs a timeline, but the samples of \"{}\" have no times",
          ThreadName(thread));
    }
    drops_other_types = true;
  }
  if (drops_other_types) {
    profile.recording.warnings.emplace_back(
        "the range leaves out the samples of other types that have no times");
  }
  const std::vector<const WaitKind*> waits = WaitsOfStacks(profile);
  for (Thread& thread : profile.threads) {
    Samples& samples = thread.samples;
    std::vector<uint8_t> kept(samples.size());
    for (size_t row = 0; row < samples.times_ns.size(); ++row) {
      const bool is_wait = !waits.empty() && waits[Index(samples.stacks[row])];
      const double length_ns =
          is_wait ? WaitLengthNs(profile, samples, row) : 0;
      const double time = Seconds(samples.times_ns[row]);
      kept[row] = length_ns > 0
                      ? ClipWait(range, length_ns, row, samples)
                      : time >= range.from_seconds && time < range.to_seconds;
    }
    KeepRows(kept, samples);
  }
  for (Thread& thread : profile.threads) {
    std::erase_if(thread.markers, [&](const Marker& marker) {
      return Seconds(marker.start_ns) >= range.to_seconds ||
             Seconds(marker.end_ns.value_or(marker.start_ns)) <
                 range.from_seconds;
    });
  }
  return {};
}

Result<StringId> FindLabelKey(const Profile& profile, std::string_view key) {
  std::vector<std::string> keys;
  for (const LabelSet& labels : profile.label_sets) {
    for (const Label& label : labels) {
      if (profile.strings[label.key] == key) return label.key;
      keys.emplace_back(profile.strings[label.key]);
    }
  }
  return Fail("no label has the key \"{}\"; the profile has {}", key,
              ListNames(std::move(keys)));
}

Status KeepLabel(const LabelFilter& label, Profile& profile) {
  const Result<StringId> key = FindLabelKey(profile, label.key);
  TW_RETURN_IF_ERROR(key);
  std::vector<LabelMatch> matches(profile.label_sets.size());
  for (uint32_t set = 0; set < matches.size(); ++set) {
    for (const Label& member : profile.label_sets[LabelSetId{set}]) {
      if (member.key != *key || matches[set] == LabelMatch::kWanted) continue;
      matches[set] = profile.strings[member.value] == label.value
                         ? LabelMatch::kWanted
                         : LabelMatch::kOther;
    }
  }
  for (Thread& thread : profile.threads) KeepMarkersOfLabel(matches, thread);
  KeepSamples(profile, [&](const Samples& samples, size_t row) {
    return matches[Index(samples.labels[row])] == LabelMatch::kWanted;
  });
  return {};
}

void KeepThreadStates(std::span<const std::string> states, Profile& profile) {
  const std::vector<const WaitKind*> waits = WaitsOfStacks(profile);
  KeepSamples(profile, [&](const Samples& samples, size_t row) {
    const WaitKind* wait =
        waits.empty() ? nullptr : waits[Index(samples.stacks[row])];
    return std::ranges::any_of(states, [&](const std::string& state) {
      return IsInState(wait, state);
    });
  });
}

Result<std::vector<StringId>> FindVmStates(const Profile& profile,
                                           std::span<const std::string> names) {
  if (names.empty()) return {};
  std::vector<bool> is_sampled(profile.strings.size());
  std::vector<StringId> states;
  for (const Thread& thread : profile.threads) {
    for (const StringId state : thread.samples.vm_states) {
      if (state != StringId::kEmpty && !is_sampled[Index(state)])
        states.push_back(state);
      is_sampled[Index(state)] = true;
    }
  }
  std::vector<StringId> found;
  for (const std::string& name : names) {
    std::vector<std::string> others;
    for (const StringId state : states) {
      if (LowerCase(profile.strings[state]) == LowerCase(name)) {
        found.push_back(state);
      } else {
        others.emplace_back(profile.strings[state]);
      }
    }
    if (others.size() == states.size()) {
      return Fail("no sample has the VM state \"{}\"; the profile has {}", name,
                  ListNames(std::move(others)));
    }
  }
  return found;
}

void KeepVmStates(std::span<const StringId> states, Profile& profile) {
  KeepSamples(profile, [&](const Samples& samples, size_t row) {
    return std::ranges::count(states, samples.vm_states[row]) != 0;
  });
}

void KeepMatches(std::string_view text, Profile& profile) {
  const std::string wanted = LowerCase(text);
  const auto contains = [&](std::string_view name) {
    return LowerCase(name).find(wanted) != std::string::npos;
  };
  std::vector<bool> matches(profile.functions.size());
  for (uint32_t id = 0; id < matches.size(); ++id) {
    const Function& function = profile.functions[FunctionId{id}];
    matches[id] =
        contains(profile.DisplayName(FunctionId{id})) ||
        contains(profile.strings[function.file]) ||
        contains(profile.strings[profile.resources[function.resource].name]);
  }
  const std::vector<uint8_t> found =
      StacksWith(profile.stacks, [&](FrameId frame) -> bool {
        return matches[Index(profile.frames[frame].function)];
      });
  KeepSamples(profile, [&](const Samples& samples, size_t row) {
    return found[Index(samples.stacks[row])];
  });
}

void KeepImplementation(Implementation implementation, Profile& profile) {
  if (implementation == Implementation::kCombined) return;
  const std::vector<bool> shown = ShownFrames(profile, implementation);
  RemoveFrames(profile, [&](FrameId frame) { return !shown[Index(frame)]; });
}

void FoldInterpreterFrames(Profile& profile) {
  if (std::ranges::none_of(profile.frames, &Frame::is_runtime_internal)) return;
  // The state says whether the stack has a frame that is not the interpreter's.
  // Until it does, the interpreter's frames are kept.
  RewriteStacks(profile, [&](Rewritten caller, FrameId frame,
                             StackDraft& draft) {
    const bool has_own_frame = caller.state != 0;
    if (profile.frames[frame].is_runtime_internal) {
      return has_own_frame ? caller : Rewritten{draft.Add(caller.stack, frame)};
    }
    const StackId parent = has_own_frame ? caller.stack : StackId::kEmpty;
    return Rewritten{draft.Add(parent, frame), 1};
  });
}

}  // namespace tickwell
