// WallSampler finds where this process's threads are blocked. A signal would
// cut a sleep short, so it sends none, and reads their stacks through /proc.
//
// Threads: one at a time.
#pragma once

#include <mutex>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/record/capture/off_cpu_watch.h"
#include "profiler/record/capture/poll_rounds.h"
#include "profiler/record/capture/thread_table.h"
#include "profiler/record/capture/vm_table.h"

namespace tickwell {

class WallSampler {
 public:
  // Both are held, in this order, while a thread is read. They keep `vms` from
  // changing, and its functions from being retired.
  struct Vms {
    std::mutex& outer_mutex;
    std::mutex& inner_mutex;
    const VmTable& table;
  };

  // Throws std::bad_alloc.
  WallSampler(Channel& channel, uint32_t max_depth, Vms vms);

  void PollThreads(int64_t period_ns, bool is_last);
  int64_t next_round_ns() const { return rounds_.next_round_ns(); }

 private:
  friend class PollRounds;

  struct Watch {
    ListedThread thread;
    OffCpuWatch off_cpu;
  };

  void ListThreads();
  static int64_t ReadCpuNs(const Watch& watch);
  static int64_t ReadProcessCpuNs();
  void Poll(Watch& watch);
  bool Send(const Watch& watch, const CapturedTick& tick);
  // Nothing unless the thread is blocked. Valid until the next call.
  std::optional<CapturedTick> Look(const ListedThread& thread,
                                   const VmTable& vms, int64_t cpu_ns);
  const StackView* CopyStacks(const ThreadState& thread, const VmTable& vms,
                              unwind::SafeReader& reader);

  Channel& channel_;
  const Vms vms_;
  SampleBuffers::Owner buffers_;
  std::vector<StackView> stacks_;
  Map<uint64_t, Watch, "watched threads"> watches_;
  std::optional<uint64_t> listed_version_;
  PollRounds rounds_;
  int64_t period_ns_ = 0;
};

}  // namespace tickwell
