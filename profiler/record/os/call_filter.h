// What a seccomp filter would do to this process.

#pragma once

#include <linux/filter.h>

#include <span>

namespace tickwell {

// Whether the calling thread is under one.
bool HasCallFilter();

// Runs `calls` in a copy of this process that the host is not told of, and
// returns whether it came back.
bool SurvivesInACopy(void (*calls)());

// The worst that `filter` can do to a system call, whatever its arguments.
enum class CallFate { kAllowed, kFails, kKills };
CallFate FateOfCall(std::span<const sock_filter> filter, long number);

}  // namespace tickwell
