// What `tickwell record`, the file that it preloads, libtickwell.so and the
// adapters agree on. Private to one release, and not installed.
//
// A process connects to the collector's socket and is sent the recording's key
// and two pieces of memory: the Board, and a stream of its own, which starts
// with a Notice. It keeps no descriptor.

#pragma once

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>

#include "runtime/include/modes.h"
#include "runtime/include/watch_protocol.h"
#include "tickwell/adapter.h"

struct sock_fprog;

namespace tickwell::preload {

// Changes with anything here or in profiler/record/stream.
inline constexpr uint32_t kProtocolVersion = 3;

inline constexpr char kLibraryName[] = "libtickwell_preload.so";
// Of the name of every library of ours but libtickwell.so.
inline constexpr char kHelperLibraryPrefix[] = "libtickwell_";

// "KEY UID USER_NAMESPACE FOLDER", of the collector. Nothing is recorded
// without it, or if the key's first letter has been changed to kMutedMark.
inline constexpr char kCollectorVariable[] = "TICKWELL_RECORD_COLLECTOR";
inline constexpr char kMutedMark = '-';
// With --crash-report, the `tickwell` that names the frames.
inline constexpr char kProgramVariable[] = "TICKWELL_RECORD_PROGRAM";
// The absolute paths of other people's adapters, each on a line of its own.
inline constexpr char kAdaptersVariable[] = "TICKWELL_RECORD_ADAPTERS";

// Hexadecimal digits. The first half names an abstract socket, which any user
// can see. The second shows a process that it has reached the right collector.
inline constexpr size_t kKeyLength = 32;
inline constexpr char kSocketPrefix[] = "tickwell-";
// In FOLDER, for processes in another network namespace.
inline constexpr char kSocketFile[] = "/socket";

struct Welcome {
  char key[kKeyLength];
  uint64_t stream_bytes;
};

// One page for all processes, which they can only read.
struct Board {
  // The low 30 bits are zero once the recording is over. The kernel clears them
  // if the collector is killed.
  std::atomic<uint32_t> owner;
  std::atomic<uint32_t> is_on;
  std::atomic<int64_t> timer_period_ns;
  std::atomic<int64_t> perf_period_ns;
  // A futex that wakes the collector. It never changes.
  std::atomic<uint32_t> bell;
  int32_t perf_fd;  // The si_fd of every tick from the collector's perf events.
  int32_t signal;   // Zero leaves the choice to each process.
  int32_t toggle_signal;
  Modes modes;
  uint32_t max_depth;
  uint32_t allocation_interval;
  uint32_t can_sample_from_outside;

  bool is_over() const { return (owner & 0x3fffffff) == 0; }
};

// Toggle signals that come within this time count once.
inline constexpr int64_t kTogglesTogetherNs = 50'000'000;

enum class HostState : uint32_t {
  kSampled,
  kInExec,
  kExiting,
  // These are not sampled.
  kThreadSanitizer,
  kMemorySanitizer,
  kOtherLibc,
  kGo,
  kNoLibrary,

  kCallFilter,
};

// What a process says of itself. The collector believes it of that one only.
struct Notice {
  std::atomic<HostState> state;
  std::atomic<int32_t> signal;
  std::atomic<uint32_t> toggles;
  std::atomic<uint32_t> flushes;
  std::atomic<int64_t> cpu_ns;  // Used by the time of an exit or exec.
  int32_t pid;                  // In its own namespace.
  char name[36];
};

struct Connection {
  const Board* board = nullptr;
  void* stream = nullptr;  // A forked child does not have it.
  size_t stream_bytes = 0;
};
// Signal-safe. Keeps a board that the connection has already.
using Connect = bool (*)(Connection* connection);

// Which of a runtime's own files some bytes would have gone to.
enum class CodeLog : uint8_t { kJitDump, kCopies };

// What libtickwell.so offers. None changes errno.
struct Hooks {
  // Zero unless ticks come by a signal that the program has no handler for.
  int (*tick_signal)();
  bool (*is_recorded)();
  bool (*is_tick)(const siginfo_t* info);
  // Called first by each new thread, with the size that its stack was given.
  void (*begin_thread)(size_t stack_bytes);
  // Returns whether it has done the work of sigaction.
  bool (*take_sigaction)(int signal, const struct sigaction* action,
                         struct sigaction* old);
  void (*before_alternate_stack)(size_t bytes);
  // A null `filter` is seccomp's strict mode. Returns whether sampling goes on.
  bool (*before_call_filter)(const sock_fprog* filter);
  // With kSampled, after an exec that has failed.
  void (*announce)(HostState state);
  void (*warn)(const char* message);
  // Whole records only.
  void (*log_code)(CodeLog log, const char* bytes, size_t size);
  const HeapHooks* heap;
  const LockHooks* locks;
};

// Null if `version` is not the library's.
inline constexpr char kJoinSymbol[] = "tw_private_join";
using Join = const Hooks* (*)(uint32_t version, Connect connect,
                              const Connection* connection);

// A binary that has the library in it has this section, also once stripped.
#define TW_LIBRARY_SECTION ".tickwell"

inline constexpr char kAdapterSymbol[] = "tw_adapter_attach";

// What tw_adapter_attach is given. Our own adapters may use the rest of it.
struct Recording : tw_recording {
  const Hooks* hooks;
  Modes modes;
  const HeapWatch* heap;  // Null unless allocations are being watched.
};

// Who can turn a VM's ids and notes into names. The collector has our own
// adapters' code for that, so their hosts need no thread.
enum class Describer : uint8_t { kNone, kHost, kLua, kLuaJit, kCPython };
inline constexpr int kDescriberShift = 24;
// For tw_vm_options::flags.
constexpr uint32_t FlagOf(Describer describer) {
  return static_cast<uint32_t>(describer) << kDescriberShift;
}

}  // namespace tickwell::preload
