// What the recorder needs of Linux, other than sampling clocks.

#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/base/signal_safe.h"
#include "profiler/record/os/wait.h"
#include "profiler/unwind/safe_reader.h"

namespace tickwell {

inline constexpr int64_t kMillisecondNs = 1'000'000;
inline constexpr int64_t kSecondNs = 1'000'000'000;

SIGNAL_SAFE inline timespec ToTimespec(int64_t ns) {
  return {ns / kSecondNs, ns % kSecondNs};
}

// -1 if there is no such clock, as for a thread that has ended.
SIGNAL_SAFE inline int64_t ReadClock(clockid_t clock) {
  timespec time;
  if (clock_gettime(clock, &time) != 0) return -1;
  return time.tv_sec * kSecondNs + time.tv_nsec;
}
SIGNAL_SAFE inline int64_t NowNs() { return ReadClock(CLOCK_MONOTONIC); }

// The kernel's CPUCLOCK_PROF, _VIRT and _SCHED. The first two advance by a
// whole kernel tick whenever one finds the thread running.
enum class CpuClock { kTicked = 0, kTickedUser = 1, kExact = 2 };
// A `tid` of 0 is the calling thread.
SIGNAL_SAFE inline clockid_t ThreadCpuClock(pid_t tid, CpuClock kind) {
  constexpr unsigned kPerThread = 4;
  return static_cast<clockid_t>(~static_cast<unsigned>(tid) << 3 | kPerThread |
                                static_cast<unsigned>(kind));
}

SIGNAL_SAFE inline clockid_t ProcessCpuClock(pid_t pid) {
  return static_cast<clockid_t>(~static_cast<unsigned>(pid) << 3 |
                                static_cast<unsigned>(CpuClock::kExact));
}

// A short file of /proc without its final newline; empty if it cannot be read.
std::string ReadProcFile(const std::string& path);
// The entries of a folder of /proc that are numbers.
std::vector<int> ListNumbersIn(const char* folder);

// Empty if /proc cannot be read.
std::vector<pid_t> ListThreads();
bool ThreadExists(pid_t tid);
// A main thread that has called pthread_exit is listed until the process ends.
bool MainThreadHasEnded();
std::string SystemThreadName(pid_t tid);
std::string ProcessName();
std::string WorkingDirectory();

// The calling thread's; empty if unknown.
unwind::AddressRange OwnStack();
// The same without allocating, for a thread that was created with `bytes`.
unwind::AddressRange OwnStackOfSize(size_t bytes);
// The range that the main thread's stack may grow to fill.
unwind::AddressRange MainStack();

struct ThreadPosition {
  enum { kRunnable, kBlocked, kUnknown } state = kUnknown;
  uintptr_t sp = 0;
  uintptr_t pc = 0;
  Wait wait = Wait::kUnknown;
};
ThreadPosition ReadThreadPosition(pid_t tid);
// From the text of a thread's `syscall` file.
ThreadPosition ParseThreadPosition(const std::string& text);

// Gives the calling thread a descriptor table of its own, out of the host's
// reach and limit, with nothing in it but `kept`. False if the system refuses.
bool UseOwnDescriptors(std::span<const int> kept);

// Returns when `word` is not `expected`, after `timeout_ns`, or for no reason.
// The word may be in memory that other processes share.
SIGNAL_SAFE void FutexWait(const std::atomic<uint32_t>& word, uint32_t expected,
                           int64_t timeout_ns);
SIGNAL_SAFE void FutexWakeAll(const std::atomic<uint32_t>& word);

}  // namespace tickwell
