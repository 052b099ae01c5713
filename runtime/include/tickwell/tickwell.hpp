// Scopes and owners for tickwell.h. Like it, nothing here throws.

#ifndef TICKWELL_TICKWELL_HPP_
#define TICKWELL_TICKWELL_HPP_

#include <memory>

#include "tickwell/tickwell.h"

namespace tw {

struct Deleter {
  void operator()(tw_profile* profile) const { tw_profile_free(profile); }
  void operator()(tw_vm* vm) const { tw_vm_destroy(vm); }
  void operator()(tw_stack* stack) const { tw_stack_destroy(stack); }
  void operator()(tw_heap* heap) const { tw_heap_destroy(heap); }
};

using Profile = std::unique_ptr<tw_profile, Deleter>;
using Vm = std::unique_ptr<tw_vm, Deleter>;  // Must outlive its stacks.
using Stack = std::unique_ptr<tw_stack, Deleter>;
using Heap = std::unique_ptr<tw_heap, Deleter>;

// These set `size`, and return null on failure; see tw_last_error.

inline Profile StartProfile(tw_profile_options options = {}) {
  options.size = sizeof(options);
  tw_profile* profile = nullptr;
  tw_profile_start(&options, &profile);
  return Profile(profile);
}

inline Vm CreateVm(tw_vm_options options = {}) {
  options.size = sizeof(options);
  tw_vm* vm = nullptr;
  tw_vm_create(&options, &vm);
  return Vm(vm);
}

inline Stack CreateStack(tw_vm* vm, tw_stack_options options = {}) {
  options.size = sizeof(options);
  tw_stack* stack = nullptr;
  tw_stack_create(vm, &options, &stack);
  return Stack(stack);
}

inline Heap CreateHeap() {
  tw_heap* heap = nullptr;
  tw_heap_create(&heap);
  return Heap(heap);
}

// A frame on the shadow stack.
class ScopedFrame {
 public:
  TW_ALWAYS_INLINE ScopedFrame(tw_stack* stack, uint64_t id) : stack_(stack) {
    tw_push(stack, id);
  }
  ScopedFrame(const ScopedFrame&) = delete;
  ScopedFrame& operator=(const ScopedFrame&) = delete;
  ~ScopedFrame() { tw_pop(stack_); }

 private:
  tw_stack* stack_;
};

class ScopedVmState {
 public:
  ScopedVmState(tw_thread* thread, uint32_t state)
      : thread_(thread), previous_(thread != nullptr ? thread->vm_state : 0) {
    tw_set_vm_state(thread, state);
  }
  ScopedVmState(const ScopedVmState&) = delete;
  ScopedVmState& operator=(const ScopedVmState&) = delete;
  ~ScopedVmState() { tw_set_vm_state(thread_, previous_); }

 private:
  tw_thread* thread_;
  uint32_t previous_;
};

}  // namespace tw

#endif  // TICKWELL_TICKWELL_HPP_
