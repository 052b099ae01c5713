#include "profiler/record/capture/vm_stack.h"

#include <algorithm>

namespace tickwell {
namespace {

constexpr uint64_t kOrphanBit = uint64_t{1} << 63;

constinit std::atomic<uint32_t> orphans_made = 0;

VmStack* Whole(const StackView* view) {
  return static_cast<VmStack*>(const_cast<StackView*>(view));
}

void Publish(const StackView** link, const StackView* stack) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  __atomic_store_n(link, stack, __ATOMIC_RELAXED);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace

void VmStack::Reserve(uint32_t count) {
  std::unique_ptr<tw_shadow_frame[]> larger;
  tw_shadow_frame* place = first_frames;
  if (count > std::size(first_frames)) {
    larger = std::make_unique_for_overwrite<tw_shadow_frame[]>(count);
    place = larger.get();
  }
  if (place != frames) std::copy_n(frames, std::min(depth, capacity), place);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  __atomic_store_n(&frames, place, __ATOMIC_RELAXED);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  __atomic_store_n(&capacity, count, __ATOMIC_RELAXED);
  storage = std::move(larger);
}

bool StackChain::Enter(VmStack* stack) {
  uint64_t none = 0;
  if (!stack->chain_id.compare_exchange_strong(none, id_)) return false;
  if (orphans_seen_ != orphans_made) FreeOrphans();
  stack->outer = innermost_;
  stack->room = stack->capacity;
  stack->may_be_pushed = true;
  Publish(&innermost_, stack);
  return true;
}

bool StackChain::Leave(VmStack* stack) {
  if (!Holds(stack)) return false;
  const StackView** link = &innermost_;
  while (*link != stack) link = &Whole(*link)->outer;
  Unlink(link);
  return true;
}

void StackChain::LeaveAll() {
  while (innermost_ != nullptr) Unlink(&innermost_);
}

void StackChain::Destroy(VmStack* stack, StackChain* chain) {
  if (chain != nullptr) chain->Leave(stack);
  __atomic_store_n(&stack->is_orphan, true, __ATOMIC_RELAXED);
  if (stack->chain_id.fetch_or(kOrphanBit) == 0) {
    delete stack;
  } else {
    ++orphans_made;
  }
}

void StackChain::Unlink(const StackView** link) {
  VmStack* stack = Whole(*link);
  Publish(link, stack->outer);
  if ((stack->chain_id.exchange(0) & kOrphanBit) != 0) delete stack;
}

void StackChain::FreeOrphans() {
  orphans_seen_ = orphans_made;
  for (const StackView** link = &innermost_; *link != nullptr;) {
    if ((Whole(*link)->chain_id & kOrphanBit) != 0) {
      Unlink(link);
    } else {
      link = &Whole(*link)->outer;
    }
  }
}

}  // namespace tickwell
