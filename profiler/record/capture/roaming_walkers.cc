#include "profiler/record/capture/roaming_walkers.h"

#include <sched.h>

#include <bit>

namespace tickwell {
namespace {

constinit RoamingWalkers roaming_walkers;

}  // namespace

RoamingWalkers& TheRoamingWalkers() { return roaming_walkers; }

bool RoamingWalkers::Add(VmId vm, const tw_vm_options& options) {
  const size_t index = std::countr_one(used_.load());
  if (index >= slots_.size()) return false;
  StackView& stack = slots_[index].stack;
  stack.vm = vm;
  stack.walk = options.walk;
  stack.user = options.user;
  stack.has_private_memory = (options.flags & TW_VM_PRIVATE_MEMORY) != 0;
  stack.folds_native = (options.flags & TW_VM_FOLD_NATIVE) != 0;
  used_ |= 1U << index;
  ++added_;
  return true;
}

void RoamingWalkers::Remove(VmId vm) {
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index].stack.vm != vm) continue;
    used_ &= ~(1U << index);
    while (slots_[index].readers != 0) sched_yield();
    slots_[index].stack.vm = VmId::kNone;
  }
}

void RoamingWalkers::ForgetReadersAfterFork() {
  for (Slot& slot : slots_) slot.readers = 0;
}

}  // namespace tickwell
