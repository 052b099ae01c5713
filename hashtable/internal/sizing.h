/* Decides when a table is rebuilt, at what capacity, and with what salt.
 *
 * Erasing leaves overflow bits behind, which lengthen misses. Instead of making
 * every erasure pay, insertions count the full groups that they pass, and the
 * table is rebuilt at the same size once that work outweighs a rebuild. */

#pragma once

#include "tickwell/hashtable/internal/mix.h"
#include "tickwell/hashtable/internal/state.h"

/* Loads, in 400ths. The highest stands for 14/15. */
enum {
  TWI_FULL_LOAD = 400,
  TWI_DEFAULT_HIGH_LOAD = 350,
  TWI_LEAST_HIGH_LOAD = 40,
  TWI_MOST_HIGH_LOAD = 374
};

TWI_INLINED size_t twi_low_load(const twi_state* state) {
  return twi_field(state, TWI_LOW_LOAD_AT, 8);
}
TWI_INLINED size_t twi_high_load(const twi_state* state) {
  return twi_field(state, TWI_HIGH_LOAD_AT, 9);
}

/* The most keys that `capacity` slots may hold. One group costs the same to
 * probe however full it is. */
TWI_INLINED size_t twi_max_size(const twi_state* state, size_t capacity) {
  const size_t high = twi_high_load(state);
  if (high == 0) {
    return capacity <= TWI_GROUP_SLOTS
               ? capacity
               : capacity * TWI_DEFAULT_HIGH_LOAD / TWI_FULL_LOAD;
  }
  return high == TWI_MOST_HIGH_LOAD ? capacity * 14 / 15
                                    : capacity * high / TWI_FULL_LOAD;
}

/* Whether a table of `size` keys can take another at its present capacity. */
TWI_INLINED bool twi_suits(const twi_state* state, size_t size) {
  const size_t capacity = twi_capacity(state);
  return size < twi_max_size(state, capacity) &&
         (state->last_group == 0 ||
          size >= capacity * twi_low_load(state) / TWI_FULL_LOAD);
}

TWI_INLINED size_t twi_next_capacity(size_t capacity) {
  if (capacity == 0) return 3;
  return 2 * capacity + (capacity < TWI_GROUP_SLOTS ? 1 : 0);
}

/* The least capacity for `size` keys, or one above `most` if there is none. */
TWI_FUNCTION size_t twi_capacity_for(const twi_state* state, size_t size,
                                     size_t most) {
  size_t capacity = 0;
  while (capacity <= most && twi_max_size(state, capacity) < size) {
    capacity = twi_next_capacity(capacity);
  }
  return capacity;
}

/* The capacity at which to rebuild, so as to take one more key. */
TWI_FUNCTION size_t twi_capacity_for_insert(const twi_state* state,
                                            size_t most) {
  const size_t size = twi_size(state);
  return twi_suits(state, size) ? twi_capacity(state)
                                : twi_capacity_for(state, size + 1, most);
}

/* Keys that arrive in the order of another table with the same salt crowd into
 * few groups, and would at every size. A new salt ends that. */
TWI_FUNCTION uint32_t twi_next_salt(const twi_state* state, size_t capacity) {
  if (state->salt == 0) return capacity > TWI_GROUP_SLOTS ? twi_new_salt() : 0;
  const bool crowded =
      state->last_group != 0 &&
      twi_ledger_of(state)->overflows > 8 * twi_group_count(state);
  return crowded ? twi_spread_salt(state->salt) : state->salt;
}

/* Sets the size at which an insertion next asks whether to rebuild, for a table
 * that has, or is about to have, `size` keys. */
TWI_INLINED void twi_plan_review(twi_state* state, size_t size) {
  twi_set_field(
      state, 0, 8,
      twi_suits(state, size) ? twi_max_size(state, twi_capacity(state)) : size);
}
TWI_INLINED bool twi_review_is_due(const twi_state* state) {
  return TWI_CAST(uint8_t, twi_size(state)) == TWI_CAST(uint8_t, state->packed);
}

/* Ends a reservation, after an erasure or a change to the whole table. */
TWI_OUTLINED void twi_replan(twi_state* state) {
  if (state->last_group != 0) twi_ledger_of(state)->reserved = 0;
  twi_set_field(state, TWI_CAREFUL_AT, 1, twi_high_load(state) != 0);
  twi_plan_review(state, twi_size(state));
}

TWI_FUNCTION void twi_promise_room(twi_state* state, size_t size) {
  if (state->last_group == 0) return;
  twi_ledger_of(state)->reserved = size;
  twi_set_field(state, TWI_CAREFUL_AT, 1, 1);
}

TWI_FUNCTION void twi_allow_overflows(const twi_state* state) {
  twi_ledger* ledger = twi_ledger_of(state);
  ledger->overflow_limit = 4 * ledger->overflows + 3 * twi_group_count(state);
}

TWI_INLINED void twi_vacate(twi_state* state, twi_place place) {
  place.group->words[place.index] = 0;
  state->packed -= TWI_ONE_ENTRY;
  if (TWI_UNLIKELY(twi_field(state, TWI_CAREFUL_AT, 1))) twi_replan(state);
}

/* Whether a table of several groups must be rebuilt before it takes a key. */
TWI_OUTLINED bool twi_review(twi_state* state) {
  const twi_ledger* ledger = twi_ledger_of(state);
  const size_t size = twi_size(state);
  const bool promised = size < ledger->reserved;
  if (!promised && !twi_suits(state, size)) return true;
  if (ledger->overflows > ledger->overflow_limit) {
    if (!promised && twi_count_deleted(state) != 0) return true;
    twi_allow_overflows(state);
  }
  twi_plan_review(state, size + 1);
  return false;
}

TWI_INLINED_IF_OPTIMISED TWI_FUNCTION twi_place
twi_find_room_further(twi_state* state, uint64_t hash) {
  twi_place place = {TWI_NULL, 0};
  twi_ledger* ledger = twi_ledger_of(state);
  if (TWI_UNLIKELY(twi_review_is_due(state) ||
                   ledger->overflows > ledger->overflow_limit) &&
      twi_review(state)) {
    return place;
  }
  place.group = twi_home(state, hash);
  size_t passed = 0;
  uint32_t vacant;
  while ((vacant = twi_vacant(place.group)) == 0) {
    twi_mark_overflow(place.group, hash);
    place.group = twi_step(state, place.group, ++passed);
  }
  ledger->overflows += passed;
  place.index = twi_first_slot(vacant);
  return place;
}

/* Finds the slot for a new key, and marks the full groups on the way. Returns
 * false if the table must be rebuilt first. */
TWI_INLINED bool twi_find_room(twi_state* state, uint64_t hash,
                               twi_place* place) {
  place->group = twi_home(state, hash);
  if (state->last_group == 0) {
    if (twi_review_is_due(state)) return false;
    /* This slot is known without waiting for the last insertion's tag. */
    place->index = twi_size(state);
    if (TWI_UNLIKELY(place->group->words[place->index] != 0)) {
      place->index = twi_first_slot(twi_vacant(place->group));
    }
    return true;
  }
  const uint32_t vacant = twi_vacant(place->group);
  if (TWI_LIKELY(!twi_review_is_due(state) && vacant != 0)) {
    place->index = twi_first_slot(vacant);
    return true;
  }
  *place = twi_find_room_further(state, hash);
  return place->group != TWI_NULL;
}
