// Threads, and the stacks that they enter.

#include <memory>

#include "profiler/record/capture/mistakes.h"
#include "profiler/record/capture/sampler.h"
#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/api/this_thread.h"

namespace tickwell::api {
namespace {

// The tw_push of 0.1 cannot ask for more room.
constexpr uint32_t kCapacityOfRelease01 = 1024;

constinit std::atomic<uint64_t> last_stack_serial = 0;

VmStack* Whole(tw_stack* stack) { return static_cast<VmStack*>(stack); }

// Returns null, or the caller's mistake.
const char* SwitchStacks(StackChain& chain, VmStack* from, VmStack* to) {
  if (from != nullptr && !chain.Holds(from)) {
    return "this thread has not entered the stack that it leaves";
  }
  if (from == to) return nullptr;
  if (to != nullptr && to->chain_id != 0) {
    return "the stack has been entered already";
  }
  if (from != nullptr) chain.Leave(from);
  if (to != nullptr && !chain.Enter(to)) {
    return "two threads entered one stack at once";
  }
  return nullptr;
}

// A Guard would cost more than the switch, which cannot throw or be cancelled.
tw_status Switch(const char* function, tw_stack* from, tw_stack* to) {
  if (const tw_status status = KnowThisThread(function); status != TW_OK)
    return status;
  const int saved_errno = errno;
  const char* mistake =
      SwitchStacks(CurrentThread()->stacks, Whole(from), Whole(to));
  errno = saved_errno;
  if (mistake == nullptr) return TW_OK;
  return Guard(function, [&]() -> Outcome {
    ReportMistake(mistake);
    return Refuse(TW_CONFLICT, "{}", mistake);
  });
}

tw_status CreateStack(tw_vm* vm, const tw_stack_options* options,
                      tw_stack** stack, bool can_grow) {
  return Guard("tw_stack_create", [&]() -> Outcome {
    if (vm == nullptr || stack == nullptr) return NullArgument();
    const OrRefusal<tw_stack_options> given = ReadSized(options);
    TW_RETURN_IF_ERROR(given);
    if (given->shadow_capacity > VmStack::kMaxCapacity) {
      return Invalid("shadow_capacity is above 16,777,216");
    }
    const auto fiber = reinterpret_cast<uintptr_t>(given->native_stack);
    if ((fiber == 0) != (given->native_stack_size == 0) ||
        fiber + given->native_stack_size < fiber) {
      return Invalid("native_stack and its size are not a range of memory");
    }
    auto made = std::make_unique<VmStack>();
    made->size = sizeof(tw_stack);
    if (given->shadow_capacity != 0) {
      made->cut_depth = given->shadow_capacity;
      made->Reserve(given->shadow_capacity);
    } else if (can_grow) {
      made->Reserve(std::size(made->first_frames));
    } else if (given->context == nullptr) {
      made->Reserve(kCapacityOfRelease01);
    }
    made->serial = ++last_stack_serial;
    made->vm = vm->id;
    made->walk = given->context != nullptr ? vm->options.walk : nullptr;
    made->user = vm->options.user;
    made->has_private_memory = (vm->options.flags & TW_VM_PRIVATE_MEMORY) != 0;
    made->folds_native = (vm->options.flags & TW_VM_FOLD_NATIVE) != 0;
    made->context = given->context;
    made->fiber = {fiber, fiber + given->native_stack_size};
    made->owner = vm;
    ++vm->stack_count;
    *stack = made.release();
    return {};
  });
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

tw_thread* tw_thread_current(void) {
  tw_thread* current = nullptr;
  Guard(__func__, [&] {
    return ThisThread().map(
        [&](ThreadState* thread) { current = &thread->api; });
  });
  return current;
}

tw_status tw_thread_set_name(const char* name) {
  return Guard(__func__, [&]() -> Outcome {
    if (name == nullptr) return NullArgument();
    return ThisThread().map([&](ThreadState* thread) {
      thread->has_name = true;
      Recorder::Get().Post({VmId::kNone, NameThread{thread->key.serial, name}});
    });
  });
}

tw_status tw_vm_state_define(const char* name, uint32_t* state) {
  return Guard(__func__, [&]() -> Outcome {
    if (name == nullptr || state == nullptr) return NullArgument();
    if (*name == '\0') return Invalid("the name is empty");
    const std::optional<uint32_t> defined = Recorder::Get().DefineVmState(name);
    if (!defined) return Refuse(TW_UNAVAILABLE, "there are too many VM states");
    *state = *defined;
    return {};
  });
}

tw_status tw_stack_create(tw_vm* vm, const tw_stack_options* options,
                          tw_stack** stack) {
  return CreateStack(vm, options, stack, /*can_grow=*/true);
}

extern "C" tw_status CreateStackOfRelease01(tw_vm* vm,
                                            const tw_stack_options* options,
                                            tw_stack** stack)
    TW_LINKED_AS("tw_stack_create");
tw_status CreateStackOfRelease01(tw_vm* vm, const tw_stack_options* options,
                                 tw_stack** stack) {
  return CreateStack(vm, options, stack, /*can_grow=*/false);
}

int tw_stack_make_room(tw_stack* stack) {
  if (stack == nullptr) return 0;
  VmStack& whole = *Whole(stack);
  // Past a frame that found no room, the rest would have no callers.
  if (whole.depth > whole.capacity) return 0;
  const bool is_first_mistake = !std::exchange(whole.may_be_pushed, true);
  Guard("tw_push", [&] {
    if (is_first_mistake)
      ReportMistake("tw_push: the stack has never been entered");
    if (whole.depth == whole.capacity &&
        whole.capacity < VmStack::kMaxCapacity) {
      whole.Reserve(
          std::clamp<uint32_t>(2 * whole.capacity, 32, VmStack::kMaxCapacity));
    }
    return Outcome();
  });
  whole.room = whole.capacity;
  return whole.depth < whole.capacity;
}

tw_status tw_stack_enter(tw_stack* stack) {
  if (stack == nullptr) return Guard(__func__, NullArgument);
  return Switch(__func__, nullptr, stack);
}

tw_status tw_stack_leave(tw_stack* stack) {
  if (stack == nullptr) return Guard(__func__, NullArgument);
  return Switch(__func__, stack, nullptr);
}

tw_status tw_stack_switch(tw_stack* from, tw_stack* to) {
  if (from == nullptr || to == nullptr) return Guard(__func__, NullArgument);
  return Switch(__func__, from, to);
}

void tw_stack_destroy(tw_stack* stack) {
  if (stack == nullptr) return;
  Guard(__func__, [&] {
    tw_vm* vm = Whole(stack)->owner;
    const bool has_labels = Whole(stack)->has_labels;
    const LabelOwner owner = {LabelOwner::kStack, Whole(stack)->serial};
    // Finding that a thread has no state takes a system call.
    ThreadState* thread =
        Whole(stack)->chain_id != 0 ? CurrentThread() : nullptr;
    StackChain::Destroy(Whole(stack), thread ? &thread->stacks : nullptr);
    --vm->stack_count;
    if (has_labels) Recorder::Get().Post({VmId::kNone, SetLabel{owner}});
    return Outcome();
  });
}

tw_status tw_safepoint(tw_stack* stack) {
  ThreadState* thread = CurrentThread();
  if (stack == nullptr || thread == nullptr ||
      !thread->stacks.Holds(Whole(stack))) {
    return SetLastError(TW_INVALID_ARGUMENT, __func__,
                        "this thread has not entered the stack");
  }
  const int saved_errno = errno;
  ReachSafepoint(*thread, *Whole(stack));
  errno = saved_errno;
  return TW_OK;
}
