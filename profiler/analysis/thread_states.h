// Whether a sample's thread was running or waiting, and which threads never did
// anything but wait. profiler/model/waits.h says how a profile marks a wait.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "profiler/model/waits.h"

namespace tickwell {

inline constexpr std::string_view kRunningState = "running";

// "running" or a WaitKind::state. Also reads the names that reports print, such
// as "I/O", and any letter case.
std::optional<std::string_view> ParseThreadState(std::string_view name);

// `wait` is null for a running sample. "blocked" stands for every cause.
bool IsInState(const WaitKind* wait, std::string_view state);

// WaitKindOf each stack, by id. Empty if the profile has no wait.
std::vector<const WaitKind*> WaitsOfStacks(const Profile& profile);

// Whether a stack that ends in no wait was running. Other profilers mark no
// waits, and release 0.1 marked only a few.
bool MarksWaits(const Profile& profile);

// By thread: whether it spent practically all its life, and most of the
// recording, in one wait, as the threads of an idle pool do. A thread that is
// kept from a mutex, the GIL or a CPU is held up, not idle.
std::vector<bool> IdleThreads(const Profile& profile);

}  // namespace tickwell
