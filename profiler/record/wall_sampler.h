// WallSampler accounts for the time that threads spend off the CPU.
//
// A signal would cut a sleep short, so it sends none. It knows each thread's
// time off the CPU exactly, from its CPU clock, and pays that out to the stacks
// that it finds blocked, which it reads through /proc. What is left over was
// spent waiting for a CPU. Threads: the collector.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/record/dispatcher.h"

namespace tickwell {

class WallSampler {
 public:
  // Throws std::bad_alloc.
  WallSampler(CodeRegistry& registry, Dispatcher& dispatcher,
              uint32_t max_depth);

  void Poll(const std::vector<ThreadState*>& threads, int64_t period_ns);
  void ForgetThread(uint64_t serial) { watches_.erase(serial); }

 private:
  struct Watch {
    int64_t wall_ns = 0;
    int64_t cpu_ns = 0;
    int64_t unpaid_ns = 0;
    bool is_blocked = false;
    uint32_t vm_state = 0;
    // While it is blocked.
    std::vector<TickFrame> frames;
    std::vector<LabelOwner> label_owners;
  };

  void Poll(ThreadState& thread, int64_t period_ns);
  // Returns whether the thread is blocked, and if so fills in where.
  bool Look(ThreadState& thread, Watch& watch);
  const StackView* CopyStacks(const ThreadState& thread,
                              unwind::SafeReader& reader);

  CodeRegistry& registry_;
  Dispatcher& dispatcher_;
  SampleBuffers::Owner buffers_;
  std::vector<StackView> stacks_;
  Map<uint64_t, Watch, "watched threads"> watches_;
};

}  // namespace tickwell
