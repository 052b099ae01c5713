// What a crash report needs of Linux. All of it is signal-safe.

#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <span>
#include <string_view>

#include "profiler/base/signal_safe.h"

namespace tickwell::crash {

class Deadline {
 public:
  SIGNAL_SAFE static Deadline In(int64_t ms) { return Deadline(NowMs() + ms); }

  SIGNAL_SAFE int64_t left_ms() const { return end_ms_ - NowMs(); }
  SIGNAL_SAFE bool has_passed() const { return left_ms() <= 0; }
  // For a step that must leave time for those after it.
  SIGNAL_SAFE Deadline Share(int parts) const { return In(left_ms() / parts); }

 private:
  explicit Deadline(int64_t end_ms) : end_ms_(end_ms) {}
  SIGNAL_SAFE static int64_t NowMs();

  int64_t end_ms_;
};

// Sleeps for a fraction of a millisecond. Not a cancellation point.
SIGNAL_SAFE void Nap();

// Reads /proc/PROCESS/task/THREAD/NAME into `room`. Empty on failure.
SIGNAL_SAFE std::string_view ReadTaskFile(pid_t process, pid_t thread,
                                          const char* name,
                                          std::span<char> room);
SIGNAL_SAFE void ForEachThread(pid_t process, void (*visit)(pid_t thread));

enum class ChildEnd { kDone, kFailed, kTimedOut, kNotStarted };

// Both run `work` in a child process with all signals blocked, and kill it at
// the deadline. A fault in the child ends it quietly.
//
// This child shares our memory, so it starts at once however large we are. It
// runs on `stack`, and of our descriptors keeps only `kept_fd`.
SIGNAL_SAFE ChildEnd RunInSharingChild(void (*work)(), std::span<char> stack,
                                       int kept_fd, Deadline deadline);
// This one has a copy of our memory. No pthread_atfork handler runs.
SIGNAL_SAFE ChildEnd RunInCopy(void (*work)(), Deadline deadline);

inline constexpr int kCrashSignals[] = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                        SIGABRT, SIGTRAP, SIGSYS};

}  // namespace tickwell::crash
