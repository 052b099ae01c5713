// Why a thread or a task is not running.

#pragma once

#include <cstdint>
#include <span>

namespace tickwell {

enum class Wait : uint8_t {
  kNone,
  kForCpu,
  kUnknown,
  kFutex,  // Only the names of its callers can tell what it is for.
  kLock,
  kSleep,
  kIo,
  kChild,
  kGil,
  kAwait,
};

// For a thread that is blocked in that system call.
Wait WaitInCall(long number, std::span<const uint64_t, 6> arguments);

}  // namespace tickwell
