// Why a process of the command's was not sampled, and how a profile says so.

#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "profiler/model/profile.h"
#include "runtime/include/preload_protocol.h"

namespace tickwell {

enum class Unsampled {
  kUnknown,
  kStatic,
  kPrivileged,
  kEnvironment,
  kPreloadUnreadable,
  kNoAnswer,
  kNoLibrary,
  kOtherLibc,
  kThreadSanitizer,
  kMemorySanitizer,
  kCallFilter,
  kGo,
  kNoTicks,
  kUnreadable,
};

// Nothing if the process says that it is being sampled.
std::optional<Unsampled> ReasonIn(preload::HostState state);
// Looks at a living process that has not connected. `has_had_time` says that it
// would have by now.
Unsampled InspectUnsampled(pid_t pid, bool has_had_time);

// The CPU time of a process tree over some stretch, and whose part of it is in
// no sample.
struct CpuAccount {
  // By name and, unless they were being sampled, by reason.
  using Gaps =
      std::map<std::pair<std::string, std::optional<Unsampled>>, int64_t>;

  int64_t total_ns = 0;
  int64_t sampled_ns = 0;
  Gaps gaps;
};

// Replaces what the processes said of their own time. A recording of
// allocations gets only the warnings.
void ApplyAccount(const CpuAccount& account, Recording& recording);

}  // namespace tickwell
