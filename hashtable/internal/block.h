/* Measures a table's block, lays it out, and fills it in a rebuild. The caller
 * allocates, hashes and moves the elements. */

#pragma once

#include <string.h>

#include "tickwell/hashtable/internal/sizing.h"

/* `alignment` is that of the slots and of the block, and at least 8. */
typedef struct twi_shape {
  size_t slot_bytes;
  size_t alignment;
  size_t link_bytes; /* For each slot, and once more. */
} twi_shape;

/* Group numbers and links have 32 bits, and a byte count must not overflow. */
TWI_INLINED size_t twi_max_capacity(twi_shape shape) {
  const size_t by_index =
      TWI_GROUP_SLOTS * (UINT64_C(1) << (shape.link_bytes ? 28 : 32));
  const size_t by_bytes = (SIZE_MAX >> 2) / (shape.slot_bytes + 16);
  return by_index < by_bytes ? by_index : by_bytes;
}

TWI_INLINED size_t twi_round_up(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) & ~(alignment - 1);
}

TWI_INLINED size_t twi_groups_in(size_t capacity) {
  return capacity <= TWI_GROUP_SLOTS ? 1 : capacity / TWI_GROUP_SLOTS;
}

/* The bytes before the slots, without padding. */
TWI_INLINED size_t twi_control_bytes(size_t capacity) {
  return twi_groups_in(capacity) * sizeof(twi_group) +
         (capacity <= TWI_GROUP_SLOTS ? 0 : sizeof(twi_ledger));
}

/* A table that can afford the padding has no group across two cache lines. */
TWI_INLINED size_t twi_slots_alignment(twi_shape shape, size_t capacity) {
  return capacity > 100 && shape.alignment < 64 ? 64 : shape.alignment;
}

/* A multiple of the alignment. */
TWI_INLINED size_t twi_block_bytes(twi_shape shape, size_t capacity) {
  if (capacity == 0) return 0;
  return twi_round_up(twi_control_bytes(capacity), shape.alignment) +
         (twi_slots_alignment(shape, capacity) - shape.alignment) +
         twi_round_up(capacity * shape.slot_bytes, shape.alignment) +
         twi_round_up((capacity + 1) * shape.link_bytes, shape.alignment);
}

TWI_INLINED size_t twi_lead_of_one_group(twi_shape shape) {
  return twi_round_up(sizeof(twi_group), shape.alignment) - sizeof(twi_group);
}

/* The start of the block, of a table that has one. */
TWI_INLINED void* twi_block_of(const twi_state* state, twi_shape shape) {
  return TWI_AT(char, state->groups, 0) - (state->last_group == 0
                                               ? twi_lead_of_one_group(shape)
                                               : twi_ledger_of(state)->lead);
}

/* The successor of `old` in `block`, which is null for a capacity of 0. It has
 * the size of `old`, but no slot is occupied yet. */
TWI_INLINED twi_state twi_lay_out(const twi_state* old, twi_shape shape,
                                  void* block, size_t capacity, uint32_t salt) {
  twi_state fresh = twi_empty_state();
  fresh.packed = old->packed;
  fresh.salt = salt;
  twi_set_field(&fresh, TWI_FORM_AT, 2,
                capacity < TWI_GROUP_SLOTS ? (capacity + 1) / 4 : 3);
  if (capacity == 0) return fresh;
  const size_t groups = twi_groups_in(capacity);
  fresh.last_group = TWI_CAST(uint32_t, groups - 1);
  if (groups == 1) {
    fresh.groups = TWI_AT(twi_group, block, twi_lead_of_one_group(shape));
    *fresh.groups = twi_empty_group;
    return fresh;
  }
  const size_t slots =
      twi_round_up(TWI_ADDRESS(block) + twi_control_bytes(capacity),
                   twi_slots_alignment(shape, capacity));
  const twi_ledger ledger = {
      slots - groups * sizeof(twi_group) - TWI_ADDRESS(block), 0, 0, 0};
  fresh.groups = TWI_AT(twi_group, block, ledger.lead);
  *twi_ledger_of(&fresh) = ledger;
  memset(fresh.groups, 0, groups * sizeof(twi_group));
  return fresh;
}

/* Whether the table is short and full, and so can be widened. */
TWI_INLINED bool twi_can_widen(const twi_state* state) {
  return twi_form(state) != TWI_WHOLE_GROUPS && twi_high_load(state) == 0;
}

/* Gives a short, full table its next capacity, in `block`. Each key keeps its
 * index, so none is hashed. */
TWI_INLINED void twi_widen(twi_state* state, twi_shape shape, void* block,
                           size_t capacity) {
  twi_group* group = TWI_AT(twi_group, block, twi_lead_of_one_group(shape));
  *group = *state->groups;
  state->groups = group;
  state->packed += UINT64_C(1) << TWI_FORM_AT;
  twi_set_field(state, 0, 8, capacity);
}

/* Takes a slot in a new block. Successive keys of a rebuild land in the same
 * groups, and loading a group just after storing one tag stalls. So until
 * twi_finish_filling, a group that is not full counts its keys in its overflow
 * word. */
TWI_INLINED twi_place twi_fill(const twi_state* fresh, uint64_t hash) {
  twi_place place = {twi_home(fresh, hash), 0};
  for (size_t step = 1;
       TWI_UNLIKELY(place.group->words[TWI_GROUP_SLOTS - 1] != 0); ++step) {
    twi_mark_overflow(place.group, hash);
    ++twi_ledger_of(fresh)->overflows;
    place.group = twi_step(fresh, place.group, step);
  }
  uint16_t* count = &place.group->words[TWI_GROUP_SLOTS];
  place.index = *count;
  *count = TWI_CAST(uint16_t, place.index + 1);
  if (TWI_UNLIKELY(place.index == TWI_GROUP_SLOTS - 1)) *count = 0;
  twi_set_tag(place.group, place.index, hash);
  return place;
}

TWI_FUNCTION void twi_finish_filling(twi_state* fresh) {
  if (twi_form(fresh) != TWI_NO_BLOCK) {
    for (size_t i = 0, count = twi_group_count(fresh); i < count; ++i) {
      uint16_t* words = fresh->groups[i].words;
      words[TWI_GROUP_SLOTS] &=
          TWI_CAST(uint16_t, -(words[TWI_GROUP_SLOTS - 1] >> 15));
    }
  }
  if (fresh->last_group != 0) twi_allow_overflows(fresh);
  twi_replan(fresh);
}

/* Frees every slot, and keeps the block. */
TWI_FUNCTION void twi_clear(twi_state* state) {
  if (twi_form(state) == TWI_NO_BLOCK) return;
  memset(state->groups, 0, twi_group_count(state) * sizeof(twi_group));
  state->packed &= TWI_ONE_ENTRY - 1;
  if (state->last_group != 0) {
    twi_ledger_of(state)->overflows = 0;
    twi_allow_overflows(state);
  }
  twi_replan(state);
}
