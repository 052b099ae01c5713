// Target is one program in another process, from when it is first seen until it
// ends or execs. It turns sightings of its threads into ticks in a stream.
//
// Threads: any. Each thread that walks has a number of its own, its `walker`.
#pragma once

#include <ucontext.h>

#include "profiler/process/host_files.h"
#include "profiler/record/capture/sample_buffers.h"
#include "profiler/record/outside/target_code.h"

namespace tickwell {

struct TargetSettings {
  uint32_t max_depth = 0;
  size_t walker_count = 0;
  std::span<const adapter::RuntimeFinder> finders;
};

struct TargetThread {
  pid_t tid = 0;  // Ours. The key has the process's own.
  ThreadKey key;
  std::string first_name;
  int64_t first_seen_ns = 0;
  adapter::ThreadHints hints;
  // By walker: the perf event whose samples count, if several watch the thread.
  std::vector<uint64_t> event_ids;
  // Of the first tick that showed where it is.
  std::atomic<std::optional<TickSource>> first_sighting;

  void NoteSighting(TickSource source) {
    if (!first_sighting.load()) first_sighting = source;
  }
};

// Where a thread is, as far as that is known.
struct Sighting {
  // For one that was interrupted: its registers, and the top of its stack.
  const ucontext_t* context = nullptr;
  std::span<const std::byte> stack;
  // It has run since, so only those two can be used.
  bool has_moved = false;
  // For one that is blocked. With neither, it is running.
  uintptr_t pc = 0;
  uintptr_t sp = 0;
};

class Target {
 public:
  // With a stream of its own. An error is one line, with the remedy.
  static Result<std::shared_ptr<Target>> Open(pid_t pid,
                                              const TargetSettings& settings);
  // For a process that samples its running threads itself, into that stream.
  // Null if its memory cannot be read.
  static std::shared_ptr<Target> Join(pid_t pid, const TargetSettings& settings,
                                      const TargetStream& stream);

  Target(pid_t pid, Descriptor memory, const TargetSettings& settings,
         TargetStream stream, bool has_own_capture);

  pid_t pid() const { return pid_; }
  int64_t start_ns() const { return start_ns_; }
  bool has_own_capture() const { return has_own_capture_; }
  const TargetStream& stream() const { return stream_; }
  TargetCode& code() { return code_; }
  // Once, after Open. They were opened while the process was alive.
  HostFiles TakeFiles() { return *std::exchange(files_, std::nullopt); }

  // Adds it if it is new. `key` is the one that the process's own capture uses.
  std::shared_ptr<TargetThread> Thread(pid_t tid,
                                       std::optional<ThreadKey> key = {});
  void EndThread(pid_t tid);
  void EndOwnThread(ThreadKey key);
  std::vector<std::shared_ptr<TargetThread>> Threads() const;
  // Changes whenever that list would.
  uint64_t threads_version() const { return threads_version_; }

  // The tick is valid until that walker's next. Give it to Send or to Discard.
  // `counts` gets what the walk has cut or missed.
  CapturedTick Walk(size_t walker, TargetThread& thread,
                    const Sighting& sighting, Counts& counts);
  bool Send(size_t walker, TargetThread& thread, const CapturedTick& tick,
            const Counts& counts = {});
  void Discard(size_t walker, const CapturedTick& tick);

  // A tick with that one frame.
  static CapturedTick TickOf(Remark remark);

 private:
  CapturedTick WalkIn(const CodeView& view, SampleBuffers& buffers,
                      TargetThread& thread, const Sighting& sighting,
                      Counts& counts);

  const pid_t pid_;
  const int64_t start_ns_;
  const TargetSettings settings_;
  const bool has_own_capture_;
  const TargetStream stream_;
  TargetCode code_;
  std::optional<HostFiles> files_;
  bool has_own_ids_ = false;                   // In a PID namespace.
  std::vector<SampleBuffers::Owner> buffers_;  // By walker.

  mutable std::mutex threads_mutex_;
  std::map<pid_t, std::shared_ptr<TargetThread>> threads_;
  uint64_t last_serial_ = 0;
  std::atomic<uint64_t> threads_version_ = 0;
};

}  // namespace tickwell
