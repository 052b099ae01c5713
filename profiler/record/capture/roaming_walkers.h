// RoamingWalkers holds the walkers that run on every thread, whether or not it
// has entered a stack of theirs.
//
// Threads: one at a time adds and removes; any handler calls ForEach.

#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/record/capture/vm_stack.h"

namespace tickwell {

class RoamingWalkers {
 public:
  // Fails if there are too many.
  bool Add(VmId vm, const tw_vm_options& options);
  // Returns once no thread is in the VM's walker, if it has one here.
  void Remove(VmId vm);
  void ForgetReadersAfterFork();
  // Includes those that have been removed since.
  uint32_t added() const { return added_; }

  template <typename Visit>
  SIGNAL_SAFE void ForEach(Visit visit) {
    for (uint32_t left = used_; left != 0; left &= left - 1) {
      const int index = __builtin_ctz(left);
      Slot& slot = slots_[index];
      ++slot.readers;
      if ((used_ >> index & 1) != 0) visit(slot.stack);
      --slot.readers;
    }
  }

 private:
  struct Slot {
    std::atomic<uint32_t> readers = 0;
    StackView stack = {};
  };

  std::atomic<uint32_t> used_ = 0;  // A bit for each slot.
  std::atomic<uint32_t> added_ = 0;
  std::array<Slot, 8> slots_;
};

SIGNAL_SAFE RoamingWalkers& TheRoamingWalkers();

}  // namespace tickwell
