// WallSampler finds where this process's threads are blocked. A signal would
// cut a sleep short, so it sends none, and reads their stacks through /proc.
//
// Threads: one at a time.
#pragma once

#include <vector>

#include "profiler/base/tables.h"
#include "profiler/record/capture/off_cpu_watch.h"
#include "profiler/record/capture/thread_table.h"
#include "profiler/record/capture/vm_table.h"

namespace tickwell {

class WallSampler {
 public:
  // Throws std::bad_alloc.
  WallSampler(Channel& channel, uint32_t max_depth);

  // Nothing may retire a function or change `vms` meanwhile.
  void Poll(const ListedThread& thread, const VmTable& vms, int64_t period_ns);
  // Forgets the threads that have not been polled since the last call.
  void EndRound();

 private:
  struct Watch {
    OffCpuWatch time;
    bool was_polled = false;
  };

  // Nothing unless the thread is blocked. Valid until the next call.
  std::optional<CapturedTick> Look(const ListedThread& thread,
                                   const VmTable& vms, int64_t cpu_ns);
  const StackView* CopyStacks(const ThreadState& thread, const VmTable& vms,
                              unwind::SafeReader& reader);

  Channel& channel_;
  SampleBuffers::Owner buffers_;
  std::vector<StackView> stacks_;
  Map<uint64_t, Watch, "watched threads"> watches_;
};

}  // namespace tickwell
