// WallSampler accounts for the time that threads spend off the CPU.
//
// A signal would cut a sleep short, so it sends none. It knows each thread's
// time off the CPU exactly, from its CPU clock, and pays that out to the stacks
// that it finds blocked, which it reads through /proc. What is left over was
// spent waiting for a CPU. Threads: one at a time.

#pragma once

#include <vector>

#include "profiler/base/tables.h"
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
    int64_t wall_ns = 0;
    int64_t cpu_ns = 0;
    int64_t unpaid_ns = 0;
    bool is_blocked = false;
    uint32_t vm_state = 0;
    bool was_polled = false;
  };

  // Nothing unless the thread is blocked. Valid until the next call.
  std::optional<CapturedTick> Look(const ListedThread& thread,
                                   const VmTable& vms, const Watch& watch);
  const StackView* CopyStacks(const ThreadState& thread, const VmTable& vms,
                              unwind::SafeReader& reader);

  Channel& channel_;
  SampleBuffers::Owner buffers_;
  std::vector<StackView> stacks_;
  Map<uint64_t, Watch, "watched threads"> watches_;
};

}  // namespace tickwell
