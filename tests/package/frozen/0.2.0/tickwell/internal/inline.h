/* The inline functions of tickwell.h, which has their contracts. They are
 * compiled into hosts, so what they read must stay where it is. */

#ifndef TICKWELL_INTERNAL_INLINE_H_
#define TICKWELL_INTERNAL_INLINE_H_

TW_INLINE void tw_set_vm_state(tw_thread* thread, uint32_t state) {
  if (thread) thread->vm_state = state;
}

TW_INLINE int tw_is_recording(const tw_vm* vm) {
  const void* first_word = vm;
  return (int)__builtin_expect(
      vm && __atomic_load_n((const uint32_t*)first_word, __ATOMIC_ACQUIRE), 0);
}

TW_INLINE uintptr_t tw_stack_address(void) {
  return (uintptr_t)__builtin_frame_address(0);
}

TW_INLINE void tw_push_at(tw_stack* stack, uint64_t id,
                          uintptr_t stack_address) {
  if (!stack) return;
  const uint32_t depth = stack->depth;
  if (__builtin_expect(depth < stack->room, 1) || tw_stack_make_room(stack)) {
    tw_shadow_frame* frame = &stack->frames[depth];
    frame->id = id;
    frame->stack_address = stack_address;
    frame->line = 0;
  }
  __atomic_signal_fence(__ATOMIC_RELEASE);
  __atomic_store_n(&stack->depth, depth + 1, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

TW_INLINE void tw_push(tw_stack* stack, uint64_t id) {
  tw_push_at(stack, id, tw_stack_address());
}

TW_INLINE void tw_pop(tw_stack* stack) {
  if (!stack) return;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  const uint32_t depth = stack->depth;
  if (__builtin_expect(depth == 0, 0)) {
    tw_report_unbalanced_pop();
  } else {
    __atomic_store_n(&stack->depth, depth - 1, __ATOMIC_RELAXED);
  }
}

TW_INLINE void tw_set_line(tw_stack* stack, uint32_t line) {
  if (stack && stack->depth - 1 < stack->capacity) {
    __atomic_store_n(&stack->frames[stack->depth - 1].line, line,
                     __ATOMIC_RELAXED);
  }
}

TW_INLINE void tw_pop_to(tw_stack* stack, uint32_t depth) {
  if (stack && depth < stack->depth) {
    __atomic_store_n(&stack->depth, depth, __ATOMIC_RELAXED);
  }
}

TW_INLINE void tw_allocated(tw_heap* heap, const void* block, size_t bytes) {
  if (heap &&
      __builtin_expect((heap->bytes_until_sample -= (int64_t)bytes) < 0, 0)) {
    tw_report_allocation(heap, block, bytes);
  }
}

TW_INLINE int tw_skip_allocation(tw_heap* heap, size_t bytes) {
  if (!heap) return 1;
  const int64_t left = heap->bytes_until_sample - (int64_t)bytes;
  if (left < 0) return 0;
  heap->bytes_until_sample = left;
  return 1;
}

TW_INLINE int tw_may_be_sampled(const tw_heap* heap, const void* block) {
  if (!heap) return 0;
  const uintptr_t bit = (uintptr_t)block >> 4 & heap->bit_mask;
  const uint64_t word =
      __atomic_load_n(&heap->sampled_bits[bit / 64], __ATOMIC_RELAXED);
  return (int)(word >> bit % 64 & 1);
}

TW_INLINE void tw_moved(const tw_heap* heap, const void* from, const void* to) {
  if (__builtin_expect(tw_may_be_sampled(heap, from), 0))
    tw_report_move(from, to);
}

TW_INLINE void tw_freed(const tw_heap* heap, const void* block) {
  tw_moved(heap, block, NULL); /* NOLINT(modernize-use-nullptr) */
}

#endif /* TICKWELL_INTERNAL_INLINE_H_ */
