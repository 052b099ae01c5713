#include "profiler/analysis/filters.h"

#include <algorithm>

#include "profiler/analysis/names.h"
#include "profiler/analysis/stacks.h"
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

}  // namespace

bool IsAmong(const Thread& thread, std::span<const std::string> names) {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return IsCalled(thread, name); });
}

Status KeepThreads(std::span<const std::string> names, Profile& profile) {
  for (const std::string& name : names) {
    if (std::ranges::none_of(profile.threads, [&](const Thread& thread) {
          return IsCalled(thread, name);
        })) {
      return Fail("no thread has the name or id \"{}\"; the profile has {}",
                  name, ListThreads(profile));
    }
  }
  std::erase_if(profile.threads,
                [&](const Thread& thread) { return !IsAmong(thread, names); });
  return {};
}

Status KeepRange(const TimeRange& range, Profile& profile) {
  for (const Thread& thread : profile.threads) {
    if (thread.samples.times_ns.size() != thread.samples.size()) {
      return Fail(
          "a range needs a timeline, but the samples of \"{}\" have no times",
          ThreadName(thread));
    }
  }
  // Dividing rounds as reading a decimal does, so a bound of 0.3 is exact.
  const auto seconds = [](int64_t ns) { return static_cast<double>(ns) / 1e9; };
  KeepSamples(profile, [&](const Samples& samples, size_t row) {
    const double time = seconds(samples.times_ns[row]);
    return time >= range.from_seconds && time < range.to_seconds;
  });
  for (Thread& thread : profile.threads) {
    std::erase_if(thread.markers, [&](const Marker& marker) {
      return seconds(marker.start_ns) >= range.to_seconds ||
             seconds(marker.end_ns.value_or(marker.start_ns)) <
                 range.from_seconds;
    });
  }
  return {};
}

Status KeepLabel(const LabelFilter& label, Profile& profile) {
  std::vector<bool> matches(profile.label_sets.size());
  std::vector<std::string> keys;
  for (uint32_t set = 0; set < matches.size(); ++set) {
    for (const Label& member : profile.label_sets[LabelSetId{set}]) {
      keys.emplace_back(profile.strings[member.key]);
      if (keys.back() == label.key &&
          profile.strings[member.value] == label.value) {
        matches[set] = true;
      }
    }
  }
  if (std::ranges::find(keys, label.key) == keys.end()) {
    return Fail("no label has the key \"{}\"; the profile has {}", label.key,
                ListNames(std::move(keys)));
  }
  KeepSamples(profile, [&](const Samples& samples, size_t row) -> bool {
    return matches[Index(samples.labels[row])];
  });
  return {};
}

Status KeepVmStates(std::span<const std::string> names, Profile& profile) {
  std::vector<bool> is_sampled(profile.strings.size());
  std::vector<StringId> states;
  for (const Thread& thread : profile.threads) {
    for (const StringId state : thread.samples.vm_states) {
      if (state != StringId::kEmpty && !is_sampled[Index(state)])
        states.push_back(state);
      is_sampled[Index(state)] = true;
    }
  }
  std::vector<bool> is_kept(profile.strings.size());
  for (const std::string& name : names) {
    std::vector<std::string> others;
    for (const StringId state : states) {
      if (LowerCase(profile.strings[state]) == LowerCase(name)) {
        is_kept[Index(state)] = true;
      } else {
        others.emplace_back(profile.strings[state]);
      }
    }
    if (others.size() == states.size()) {
      return Fail("no sample has the VM state \"{}\"; the profile has {}", name,
                  ListNames(std::move(others)));
    }
  }
  KeepSamples(profile, [&](const Samples& samples, size_t row) -> bool {
    return is_kept[Index(samples.vm_states[row])];
  });
  return {};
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
