/* The private functions of one type of table in C. tickwell/table.h includes
 * this once for each type. They follow those of core.h. */

#ifdef TW_TABLE_CONTEXT
#define TWI_BRING_CONTEXT(table)               \
  TW_TABLE_CONTEXT context = (table)->context; \
  (void)context
#else
#define TWI_BRING_CONTEXT(table) (void)(table)
#endif

TWI_INLINED uint64_t TWI_STEP(hash)(const TW_TABLE_NAME* twi_self,
                                    TWI_KEY twi_key) {
  TWI_BRING_CONTEXT(twi_self);
  return TWI_CAST(uint64_t, TW_TABLE_HASH(twi_key));
}
TWI_INLINED TWI_KEY TWI_STEP(key_of)(const TW_TABLE_NAME* twi_self,
                                     TWI_ENTRY* twi_entry) {
  TWI_BRING_CONTEXT(twi_self);
  return TW_TABLE_KEY_OF(twi_entry);
}
TWI_INLINED bool TWI_STEP(holds)(const TW_TABLE_NAME* twi_self,
                                 TWI_ENTRY* twi_entry, TWI_KEY twi_key) {
  TWI_BRING_CONTEXT(twi_self);
  TWI_KEY twi_stored = TWI_STEP(key_of)(twi_self, twi_entry);
  return TW_TABLE_EQUAL(twi_key, twi_stored);
}
TWI_INLINED void* TWI_STEP(allocate)(const TW_TABLE_NAME* twi_self,
                                     size_t twi_bytes) {
  TWI_BRING_CONTEXT(twi_self);
  return TW_TABLE_ALLOCATE(twi_bytes);
}
TWI_INLINED void TWI_STEP(release)(const TW_TABLE_NAME* twi_self,
                                   twi_state twi_old) {
  TWI_BRING_CONTEXT(twi_self);
  if (twi_form(&twi_old) == TWI_NO_BLOCK) return;
  void* twi_block = twi_block_of(&twi_old, TWI_SHAPE);
  const size_t twi_bytes = twi_block_bytes(TWI_SHAPE, twi_capacity(&twi_old));
  (void)twi_bytes;
  TW_TABLE_FREE(twi_block, twi_bytes);
}
#undef TWI_BRING_CONTEXT

TWI_INLINED TWI_ENTRY* TWI_STEP(entry_at)(const twi_state* state,
                                          twi_place place) {
  TWI_ENTRY* entry = TWI_CAST(TWI_ENTRY*, twi_slots_of(state, place.group,
                                                       TWI_SHAPE.slot_bytes)) +
                     place.index;
  /* Lets the compiler drop the caller's test for null. */
  if (entry == TWI_NULL) __builtin_unreachable();
  return entry;
}
TWI_INLINED size_t TWI_STEP(slot_of)(const twi_state* state, TWI_ENTRY* entry) {
  return TWI_CAST(size_t, entry - TWI_CAST(TWI_ENTRY*, twi_slots(state)));
}

TWI_INLINED_IF_OPTIMISED TWI_FUNCTION twi_place TWI_STEP(locate_further)(
    const TW_TABLE_NAME* table, TWI_KEY key, uint64_t hash, int absent) {
  const twi_state* state = &table->base.state;
  twi_place place = {twi_home(state, hash), 0};
  uint32_t candidates = twi_matches(place.group, hash) & TWI_ALL_SLOTS;
  size_t wrong = candidates != 0;
  candidates &= candidates - 1;
  for (size_t passed = 0;;) {
    for (; candidates != 0; candidates &= candidates - 1, ++wrong) {
      place.index = twi_first_slot(candidates);
      if (TWI_STEP(holds)(table, TWI_STEP(entry_at)(state, place), key)) {
        twi_count(&table->base, TWI_HIT, passed, wrong);
        return place;
      }
    }
    if (!twi_overflowed(place.group, hash) || passed == state->last_group) {
      twi_count(&table->base, absent, passed, wrong);
      place.group = TWI_NULL;
      return place;
    }
    place.group = twi_step(state, place.group, ++passed);
    candidates = twi_matches(place.group, hash) & TWI_ALL_SLOTS;
  }
}

TWI_OUTLINED twi_place TWI_STEP(read_further)(const TW_TABLE_NAME* table,
                                              TWI_KEY key, uint64_t hash) {
  return TWI_STEP(locate_further)(table, key, hash, TWI_MISS);
}

/* `place` is null for a plain lookup. */
TWI_INLINED TWI_ENTRY* TWI_STEP(locate)(const TW_TABLE_NAME* table, TWI_KEY key,
                                        uint64_t raw_hash, int absent,
                                        twi_place* place) {
  twi_place at;
  const twi_state* state = &table->base.state;
  const uint64_t hash = twi_mix(raw_hash, state->salt);
  at.group = twi_home(state, hash);
  const uint32_t matches = twi_matches(at.group, hash);
  if ((matches & TWI_ALL_SLOTS) != 0) {
    at.index = twi_first_slot(matches);
    twi_prefetch_slots(twi_slots_of(state, at.group, TWI_SHAPE.slot_bytes),
                       TWI_SHAPE.slot_bytes);
    TWI_ENTRY* first = TWI_STEP(entry_at)(state, at);
    if (TWI_LIKELY(TWI_STEP(holds)(table, first, key))) {
      twi_count(&table->base, TWI_HIT, 0, 0);
      if (place != TWI_NULL) *place = at;
      return first;
    }
  } else if (TWI_LIKELY(!twi_overflowed(at.group, hash))) {
    twi_count(&table->base, absent, 0, 0);
    return TWI_NULL;
  }
  if (place == TWI_NULL) {
    at = TWI_STEP(read_further)(table, key, hash);
  } else {
    *place = at = TWI_STEP(locate_further)(table, key, hash, absent);
  }
  return at.group == TWI_NULL ? TWI_NULL : TWI_STEP(entry_at)(state, at);
}

/* Returns null on failure. */
TWI_INLINED void* TWI_STEP(start_rebuild)(TW_TABLE_NAME* table,
                                          size_t capacity) {
  if (capacity > twi_max_capacity(TWI_SHAPE)) return TWI_NULL;
  twi_open_stats(&table->base, TWI_TEXT(TW_TABLE_NAME));
  twi_count(&table->base, TWI_REBUILDING, twi_size(&table->base.state), 0);
  return TWI_STEP(allocate)(table, twi_block_bytes(TWI_SHAPE, capacity));
}

TWI_OUTLINED bool TWI_STEP(rebuild)(TW_TABLE_NAME* table, size_t capacity,
                                    uint32_t salt) {
  void* block = TWI_NULL;
  if (capacity != 0 &&
      (block = TWI_STEP(start_rebuild)(table, capacity)) == TWI_NULL) {
    return false;
  }
  const twi_state old = table->base.state;
  const twi_state fresh = twi_lay_out(&old, TWI_SHAPE, block, capacity, salt);
  for (size_t i = 0; i <= old.last_group; ++i) {
    for (uint32_t left = twi_occupied(old.groups + i); left != 0;
         left &= left - 1) {
      const twi_place from = {old.groups + i, twi_first_slot(left)};
      TWI_ENTRY* entry = TWI_STEP(entry_at)(&old, from);
      const uint64_t raw_hash =
          TWI_STEP(hash)(table, TWI_STEP(key_of)(table, entry));
      const twi_place to = twi_fill(&fresh, twi_mix(raw_hash, salt));
      memcpy(TWI_CAST(void*, TWI_STEP(entry_at)(&fresh, to)), entry,
             TWI_SHAPE.slot_bytes);
    }
  }
  table->base.state = fresh;
  twi_finish_filling(&table->base.state);
  TWI_STEP(release)(table, old);
  twi_count(&table->base, TWI_REBUILT, capacity,
            twi_block_bytes(TWI_SHAPE, capacity));
  return true;
}

/* Grows a short table of `size` entries. */
TWI_INLINED twi_place TWI_STEP(widen)(TW_TABLE_NAME* table, size_t size) {
  twi_place place = {TWI_NULL, size};
  const size_t capacity = twi_next_capacity(size);
  void* block = TWI_STEP(start_rebuild)(table, capacity);
  if (block == TWI_NULL) return place;
  const twi_state old = table->base.state;
  twi_widen(&table->base.state, TWI_SHAPE, block, capacity);
  place.group = table->base.state.groups;
  if (size != 0) {
    memcpy(place.group + 1, old.groups + 1, size * TWI_SHAPE.slot_bytes);
    TWI_STEP(release)(table, old);
  }
  twi_count(&table->base, TWI_REBUILT, capacity,
            twi_block_bytes(TWI_SHAPE, capacity));
  return place;
}

/* Rebuilds the table, and finds the slot for a new key, unless memory is short.
 */
TWI_OUTLINED twi_place TWI_STEP(make_room)(TW_TABLE_NAME* table,
                                           uint64_t raw_hash) {
  twi_state* state = &table->base.state;
  if (twi_form(state) == TWI_NO_BLOCK) return TWI_STEP(widen)(table, 0);
  if (twi_form(state) == TWI_THREE_SLOTS) return TWI_STEP(widen)(table, 3);
  if (twi_form(state) == TWI_SEVEN_SLOTS) return TWI_STEP(widen)(table, 7);
  const size_t wanted =
      twi_capacity_for_insert(state, twi_max_capacity(TWI_SHAPE));
  twi_place place = {TWI_NULL, 0};
  if (TWI_STEP(rebuild)(table, wanted, twi_next_salt(state, wanted))) {
    twi_find_room(state, twi_mix(raw_hash, state->salt), &place);
  }
  return place;
}
