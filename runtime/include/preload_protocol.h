// How `tickwell record` talks to the library that it preloads: through the
// environment, and files in a folder. Private to one release, and not
// installed.

#pragma once

namespace tickwell::preload {

// Nothing is recorded unless this is set.
inline constexpr char kFolderVariable[] = "TICKWELL_RECORD_FOLDER";
// The command's own process writes here, so that the file is of use even if
// `tickwell record` is killed. Every other process writes PID.tw in the folder.
inline constexpr char kFirstFileVariable[] = "TICKWELL_RECORD_FILE";
inline constexpr char kFirstPidVariable[] = "TICKWELL_RECORD_PID";
// Numbers, as in tw_profile_options.
inline constexpr char kModeVariable[] = "TICKWELL_RECORD_MODE";
inline constexpr char kEngineVariable[] = "TICKWELL_RECORD_ENGINE";
inline constexpr char kFrequencyVariable[] = "TICKWELL_RECORD_HZ";
inline constexpr char kMaxDepthVariable[] = "TICKWELL_RECORD_MAX_DEPTH";
inline constexpr char kSignalVariable[] = "TICKWELL_RECORD_SIGNAL";
inline constexpr char kMemoryLimitVariable[] = "TICKWELL_RECORD_MEMORY_LIMIT";
inline constexpr char kIntervalVariable[] = "TICKWELL_RECORD_ALLOC_INTERVAL";
// With either, every process writes windows of PID.tw in the folder.
inline constexpr char kRotateVariable[] = "TICKWELL_RECORD_ROTATE";
inline constexpr char kToggleVariable[] = "TICKWELL_RECORD_TOGGLE";
// When to stop, in milliseconds of CLOCK_MONOTONIC; 0 for never.
inline constexpr char kDeadlineVariable[] = "TICKWELL_RECORD_DEADLINE";
// 1 to report crashes, with names from the `tickwell` at this path.
inline constexpr char kCrashReportVariable[] = "TICKWELL_CRASH_REPORT";
inline constexpr char kProgramVariable[] = "TICKWELL_RECORD_PROGRAM";

// In the folder: made when the first file is, so that an exec appends to it.
inline constexpr char kStartedFile[] = "started";
// In the folder: warnings for the user, one a line.
inline constexpr char kWarningsFile[] = "warnings";

}  // namespace tickwell::preload
