// VmStack is one thread's or coroutine's stack in a VM, and StackChain the ones
// that a thread has entered.
//
// Threads: only its own thread changes a chain, one pointer at a time, so that
// thread's signal handler always finds it whole.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "profiler/base/signal_safe.h"
#include "profiler/record/stream/tick.h"
#include "profiler/unwind/safe_reader.h"
#include "tickwell/tickwell.h"

namespace tickwell {

// What a sample needs. Plain, so that it can be copied from a blocked thread.
struct StackView : tw_stack {
  const StackView* outer = nullptr;
  uint64_t serial = 0;
  VmId vm = VmId::kNone;
  decltype(tw_vm_options::walk) walk = nullptr;
  void* user = nullptr;
  void* context = nullptr;
  unwind::AddressRange fiber;
  uint32_t cut_depth = UINT32_MAX;  // See tw_stack_options::shadow_capacity.
  // Destroyed by another thread than the one that had entered it.
  bool is_orphan = false;
  bool has_labels = false;
  bool has_private_memory = false;  // See TW_VM_PRIVATE_MEMORY.
  bool folds_native = false;        // See TW_VM_FOLD_NATIVE.
  mutable bool wants_safepoint = false;
};

struct VmStack : StackView {
  static constexpr uint32_t kMaxCapacity = 1 << 24;

  // Gives it room for at least that many frames, which it must not have yet.
  // Its thread's handler finds the frames whole throughout. Throws
  // std::bad_alloc.
  void Reserve(uint32_t count);

  // The id of the chain that holds it, or 0; kOrphanBit is set to hand it over.
  std::atomic<uint64_t> chain_id = 0;
  std::unique_ptr<tw_shadow_frame[]> storage;
  tw_vm* owner = nullptr;
  bool may_be_pushed = false;  // It has been entered, or the mistake reported.
  tw_shadow_frame first_frames[8];  // Until it needs `storage`.
};

class StackChain {
 public:
  explicit StackChain(uint64_t id) : id_(id) {}
  ~StackChain() { LeaveAll(); }

  // Fails if the stack is in a chain already.
  bool Enter(VmStack* stack);
  // Fails unless it is in this one.
  bool Leave(VmStack* stack);
  void LeaveAll();
  bool Holds(const VmStack* stack) const { return stack->chain_id == id_; }

  // `chain` is the calling thread's, if it has one. A stack in another chain is
  // left for that chain's thread to free.
  static void Destroy(VmStack* stack, StackChain* chain);

  SIGNAL_SAFE const StackView* innermost() const {
    return __atomic_load_n(&innermost_, __ATOMIC_RELAXED);
  }

 private:
  void Unlink(const StackView** link);
  void FreeOrphans();

  const uint64_t id_;
  const StackView* innermost_ = nullptr;
  uint32_t orphans_seen_ = 0;
};

}  // namespace tickwell
