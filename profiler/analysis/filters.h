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

// Keeps the threads among `names`. A name that no thread has is an error.
Status KeepThreads(std::span<const std::string> names, Profile& profile);

// Fails if a thread's samples have no times.
Status KeepRange(const TimeRange& range, Profile& profile);

// Fails if the profile has no label with that key.
Status KeepLabel(const LabelFilter& label, Profile& profile);

// Keeps the samples in one of these states, in any letter case. A state that no
// sample has is an error.
Status KeepVmStates(std::span<const std::string> names, Profile& profile);

// Keeps the samples in which a function's name, file or resource contains
// `text`, in any letter case.
void KeepMatches(std::string_view text, Profile& profile);

// Removes the frames that the filter hides, and the samples left with none.
void KeepImplementation(Implementation implementation, Profile& profile);

// Gives the time in the interpreter's own frames to their callers. A stack that
// has no other frames stays as it is.
void FoldInterpreterFrames(Profile& profile);

}  // namespace tickwell
