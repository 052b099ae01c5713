// Filters choose which samples and frames a view shows. Like transforms, they
// keep the ids of functions and resources valid.

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "profiler/analysis/implementation.h"
#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Seconds since the start of the recording: from <= time < to.
struct TimeRange {
  double from_seconds = 0;
  double to_seconds = 0;
};

struct LabelFilter {
  std::string key;
  std::string value;
};

// Whether the thread has one of these names or ids.
bool IsAmong(const Thread& thread, std::span<const std::string> names);

// By thread: whether one of `names` is its name or id. A name that no thread
// has is taken as a glob, and is an error if that matches none either.
Result<std::vector<bool>> ChooseThreads(std::span<const std::string> names,
                                        const Profile& profile);

// Keeps the threads that ChooseThreads gives.
Status KeepThreads(std::span<const std::string> names, Profile& profile);

// Cuts a wait down to its part in the range. Fails if samples of the default
// type have no times; those of other types are left out, with a warning.
Status KeepRange(const TimeRange& range, Profile& profile);

// Fails if the profile has no label with that key.
Result<StringId> FindLabelKey(const Profile& profile, std::string_view key);

// Markers have no labels, so one stays only if its thread's samples show that
// it belongs to this value and to no other. Fails as FindLabelKey does.
Status KeepLabel(const LabelFilter& label, Profile& profile);

// Keeps the samples in one of these states, as ParseThreadState spells them.
void KeepThreadStates(std::span<const std::string> states, Profile& profile);

// Names match in any letter case. A state that no sample has is an error.
Result<std::vector<StringId>> FindVmStates(const Profile& profile,
                                           std::span<const std::string> names);

void KeepVmStates(std::span<const StringId> states, Profile& profile);

// Keeps the samples in which a function's name, file or resource contains
// `text`, in any letter case.
void KeepMatches(std::string_view text, Profile& profile);

// Removes the frames that the filter hides, and the samples left with none.
void KeepImplementation(Implementation implementation, Profile& profile);

// Gives the time in the interpreter's own frames to their callers. A stack that
// has no other frames stays as it is.
void FoldInterpreterFrames(Profile& profile);

}  // namespace tickwell
