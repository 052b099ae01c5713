/* twi_state is the 24 bytes of a table object. It knows nothing of keys or of
 * the slots' type, and owns nothing. It points into the table's one block:
 *
 *   | padding | ledger | groups (a power of two) | slots | links, if ordered |
 *                      ^ groups
 *
 * A table of one group has no ledger, and starts with only 3 and then 7 of the
 * group's slots. A key takes a slot no later than the table's size, so the
 * missing ones are never reached, and a short table is probed like any other.
 */

#pragma once

#include "tickwell/hashtable/internal/group.h"

typedef struct twi_state {
  /* | size 36 | high load 9 | low load 8 | careful 1 | form 2 | review 8 |
   *
   * Loads are in 400ths, and a high load of 0 stands for the default. `careful`
   * says that an erasure may change what the next insertion must do. An
   * insertion takes the slow way if the size's low bits equal `review`. */
  uint64_t packed;
  twi_group* groups;
  uint32_t last_group;
  uint32_t salt; /* 0 until chosen. A table of one group needs none. */
} twi_state;

/* What only a table of several groups needs to remember. */
typedef struct twi_ledger {
  size_t lead;     /* Bytes from the start of the block to the groups. */
  size_t reserved; /* Below this size nothing is rebuilt, until an erasure. */
  size_t overflows;
  size_t overflow_limit;
} twi_ledger;

enum { TWI_NO_BLOCK, TWI_THREE_SLOTS, TWI_SEVEN_SLOTS, TWI_WHOLE_GROUPS };

enum {
  TWI_FORM_AT = 8,
  TWI_CAREFUL_AT = 10,
  TWI_LOW_LOAD_AT = 11,
  TWI_HIGH_LOAD_AT = 19,
  TWI_SIZE_AT = 28
};
#define TWI_ONE_ENTRY (UINT64_C(1) << TWI_SIZE_AT)

TWI_INLINED size_t twi_field(const twi_state* state, int at, int bits) {
  return state->packed >> at & ((UINT64_C(1) << bits) - 1);
}
TWI_INLINED void twi_set_field(twi_state* state, int at, int bits,
                               size_t value) {
  const uint64_t mask = ((UINT64_C(1) << bits) - 1) << at;
  state->packed = (state->packed & ~mask) | (value << at & mask);
}

#ifdef __cplusplus
/* Constant, so that a global table is ready before any constructor runs. */
constexpr twi_state twi_empty_state() {
  return {0, const_cast<twi_group*>(&twi_empty_group), 0, 0};
}
#else
TWI_INLINED twi_state twi_empty_state(void) {
  const twi_state state = {0, (twi_group*)(uintptr_t)&twi_empty_group, 0, 0};
  return state;
}
#endif

TWI_INLINED size_t twi_size(const twi_state* state) {
  return state->packed >> TWI_SIZE_AT;
}
TWI_INLINED size_t twi_form(const twi_state* state) {
  return twi_field(state, TWI_FORM_AT, 2);
}
TWI_INLINED size_t twi_group_count(const twi_state* state) {
  return TWI_CAST(size_t, state->last_group) + 1;
}
/* 0, 3, 7, or 15 times a power of two. */
TWI_INLINED size_t twi_capacity(const twi_state* state) {
  return (0xf730u >> 4 * twi_form(state) & 15) * twi_group_count(state);
}
TWI_INLINED twi_ledger* twi_ledger_of(const twi_state* state) {
  return TWI_AT(twi_ledger, state->groups, 0) - 1;
}
TWI_INLINED void* twi_slots(const twi_state* state) {
  void* slots = state->groups + twi_group_count(state);
  /* Or GCC warns of the empty group's slots, which no lookup reaches. */
  __asm__("" : "+r"(slots));
  return slots;
}

/* A slot, by its group and its index there. */
typedef struct twi_place {
  twi_group* group; /* Null for no slot. */
  size_t index;
} twi_place;

/* The hash is masked where it lies, which saves a shift on the way to the first
 * load. */
TWI_INLINED twi_group* twi_home(const twi_state* state, uint64_t hash) {
  return TWI_AT(twi_group, state->groups,
                hash & state->last_group * sizeof(twi_group));
}

/* Probing visits groups g, g+1, g+3, g+6, ..., which reaches each once. */
TWI_INLINED twi_group* twi_step(const twi_state* state, const twi_group* group,
                                size_t step) {
  const size_t offset = TWI_ADDRESS(group) - TWI_ADDRESS(state->groups);
  return twi_home(state, offset + step * sizeof(twi_group));
}

/* The first slot of `group`. */
TWI_INLINED void* twi_slots_of(const twi_state* state, const twi_group* group,
                               size_t slot_bytes) {
  const size_t offset = TWI_ADDRESS(group) - TWI_ADDRESS(state->groups);
  /* The same product either way, but the compiler cannot know that. */
  const size_t bytes = slot_bytes % 16 == 0
                           ? offset / 2 * (TWI_GROUP_SLOTS * slot_bytes / 16)
                           : offset / 32 * (TWI_GROUP_SLOTS * slot_bytes);
  return TWI_AT(char, twi_slots(state), bytes);
}

/* Called on the way to a likely hit, this runs while the tags are still being
 * fetched. Groups fill from the front. */
TWI_INLINED void twi_prefetch_slots(void* slots, size_t slot_bytes) {
  __builtin_prefetch(slots);
  if (slot_bytes >= 8) __builtin_prefetch(TWI_AT(char, slots, 64));
  if (slot_bytes >= 16) __builtin_prefetch(TWI_AT(char, slots, 128));
}

/* Marks a vacant slot as holding a new key. */
TWI_INLINED void twi_occupy(twi_state* state, twi_place place, uint64_t hash) {
  if (state->last_group == 0) {
    /* The next insertion loads this same group. */
    twi_store_for_reload(place.group->words, place.index, twi_tags(hash));
  } else {
    twi_set_tag(place.group, place.index, hash);
  }
  state->packed += TWI_ONE_ENTRY;
}

/* Only a full group overflows, so its free slots have all been erased. */
TWI_FUNCTION size_t twi_count_deleted(const twi_state* state) {
  size_t deleted = 0;
  for (size_t i = 0; i < twi_group_count(state); ++i) {
    if (!twi_ever_overflowed(state->groups + i)) continue;
    deleted +=
        TWI_CAST(size_t, __builtin_popcount(twi_vacant(state->groups + i)));
  }
  return deleted;
}
