/* Tickwell's hash table for C99. Each inclusion defines one type of table, and
 * its functions, from these macros, which it then undefines:
 *
 *   TW_TABLE_NAME          The type, and the prefix of its functions.
 *   TW_TABLE_ENTRY         What a slot holds. It is moved as bytes.
 *   TW_TABLE_KEY           What an entry is found by. It is passed by value.
 *   TW_TABLE_KEY_OF(entry) The key of the entry that `entry` points to.
 *   TW_TABLE_HASH(key)     An integer. The table mixes it with its salt, so it
 *                          needs only to tell keys apart.
 *   TW_TABLE_EQUAL(a, b)   Optional; the default is a == b.
 *   TW_TABLE_ALLOCATE(bytes), TW_TABLE_FREE(block, bytes)
 *                          Optional; the defaults are malloc and free. A block
 *                          is aligned for an entry and to 8 bytes, or is null.
 *   TW_TABLE_CONTEXT       Optional: a type, such as a pointer to the VM. The
 *                          table keeps one, which the macros see as `context`.
 *
 * Threads: any number of readers, or one writer.
 * Failure: a call that cannot allocate says so, and leaves the table as it was.
 * The allocator may also longjmp, but must not change the table.
 * Pointers to entries: erasing invalidates only that entry's. Adding a key
 * invalidates all, unless NAME_reserve made room and nothing was erased since.
 * Statistics: where TW_STATS_ENABLED is 1 (see tickwell/stats.h), a table is 8
 * bytes larger and needs libtickwell. Otherwise it needs only libc. */

#include "tickwell/hashtable/internal/c_table.h"

#ifdef TW_TABLE_NAME

#if !defined(TW_TABLE_ENTRY) || !defined(TW_TABLE_KEY) || \
    !defined(TW_TABLE_KEY_OF) || !defined(TW_TABLE_HASH)
#error "define TW_TABLE_ENTRY, TW_TABLE_KEY, TW_TABLE_KEY_OF and TW_TABLE_HASH"
#endif
#if defined(TW_TABLE_ALLOCATE) != defined(TW_TABLE_FREE)
#error "define both TW_TABLE_ALLOCATE and TW_TABLE_FREE, or neither"
#endif
#ifndef TW_TABLE_ALLOCATE
#define TW_TABLE_ALLOCATE(bytes) twi_allocate(bytes, TWI_SHAPE.alignment)
#define TW_TABLE_FREE(block, bytes) free(block)
#endif
#ifndef TW_TABLE_EQUAL
#define TW_TABLE_EQUAL(a, b) ((a) == (b))
#endif

typedef TW_TABLE_ENTRY TWI_ENTRY;
typedef TW_TABLE_KEY TWI_KEY;

/* Its fields are private. It may be moved by assignment. */
typedef struct TW_TABLE_NAME {
  twi_table base;
#ifdef TW_TABLE_CONTEXT
  TW_TABLE_CONTEXT context;
#endif
} TW_TABLE_NAME;

#include "tickwell/hashtable/internal/c_table_steps.h"

/* Makes an empty table, which allocates nothing. */
#ifdef TW_TABLE_CONTEXT
TWI_FUNCTION void TWI_NAMED(init)(TW_TABLE_NAME* table,
                                  TW_TABLE_CONTEXT context) {
  table->base = twi_empty_table();
  table->context = context;
}
#else
TWI_FUNCTION void TWI_NAMED(init)(TW_TABLE_NAME* table) {
  table->base = twi_empty_table();
}
#endif

/* Gives the memory back, and leaves the table empty and usable. */
TWI_FUNCTION void TWI_NAMED(destroy)(TW_TABLE_NAME* table) {
  TWI_STEP(release)(table, table->base.state);
  twi_close_stats(&table->base);
  table->base = twi_empty_table();
}

TWI_FUNCTION size_t TWI_NAMED(size)(const TW_TABLE_NAME* table) {
  return twi_size(&table->base.state);
}
TWI_FUNCTION size_t TWI_NAMED(capacity)(const TW_TABLE_NAME* table) {
  return twi_capacity(&table->base.state);
}

/* Returns the entry, or null. */
TWI_INLINED TWI_ENTRY* TWI_NAMED(find)(const TW_TABLE_NAME* table,
                                       TWI_KEY key) {
  return TWI_STEP(locate)(table, key, TWI_STEP(hash)(table, key), TWI_MISS,
                          TWI_NULL);
}

/* Returns the entry for `key`, or null if memory is short. If `*added` is then
 * true, the entry is new and holds nothing: fill it in, with that key, before
 * the next call on the table. */
TWI_INLINED TWI_ENTRY* TWI_NAMED(insert)(TW_TABLE_NAME* table, TWI_KEY key,
                                         bool* added) {
  twi_state* state = &table->base.state;
  const uint64_t raw_hash = TWI_STEP(hash)(table, key);
  twi_place place;
  TWI_ENTRY* found =
      TWI_STEP(locate)(table, key, raw_hash, TWI_INSERTION, &place);
  *added = false;
  if (found != TWI_NULL) return found;
  uint64_t hash = twi_mix(raw_hash, state->salt);
  if (TWI_UNLIKELY(!twi_find_room(state, hash, &place))) {
    place = TWI_STEP(make_room)(table, raw_hash);
    if (place.group == TWI_NULL) return TWI_NULL;
    hash = twi_mix(raw_hash, state->salt);
  }
  twi_occupy(state, place, hash);
  twi_count(&table->base, TWI_INSERTED, raw_hash,
            twi_ever_overflowed(place.group));
  *added = true;
  return TWI_STEP(entry_at)(state, place);
}

/* Returns whether `key` was present. */
TWI_INLINED bool TWI_NAMED(erase)(TW_TABLE_NAME* table, TWI_KEY key) {
  twi_place place;
  if (TWI_STEP(locate)(table, key, TWI_STEP(hash)(table, key), TWI_MISS,
                       &place) == TWI_NULL) {
    return false;
  }
  twi_erase_at(&table->base, place);
  return true;
}

/* Erases an entry of this table without reading it, so its key may be dead. */
TWI_FUNCTION void TWI_NAMED(erase_entry)(TW_TABLE_NAME* table,
                                         TWI_ENTRY* entry) {
  const twi_state* state = &table->base.state;
  const size_t slot = TWI_STEP(slot_of)(state, entry);
  const twi_place place = {state->groups + slot / TWI_GROUP_SLOTS,
                           slot % TWI_GROUP_SLOTS};
  twi_erase_at(&table->base, place);
}

/* Returns the entry after `entry`, which may have been erased, or the first
 * entry if `entry` is null. Returns null at the end. */
TWI_FUNCTION TWI_ENTRY* TWI_NAMED(next)(const TW_TABLE_NAME* table,
                                        TWI_ENTRY* entry) {
  const twi_state* state = &table->base.state;
  const twi_place place = twi_occupied_from(
      state, entry == TWI_NULL ? 0 : TWI_STEP(slot_of)(state, entry) + 1);
  return place.group == TWI_NULL ? TWI_NULL : TWI_STEP(entry_at)(state, place);
}

/* Erases every entry, and keeps the memory. */
TWI_FUNCTION void TWI_NAMED(clear)(TW_TABLE_NAME* table) {
  twi_clear(&table->base.state);
  twi_count(&table->base, TWI_CLEARED, 0, 0);
}

/* The next three return false if memory is short. */

/* Until there are `count` entries, or one is erased, no insertion moves any. */
TWI_FUNCTION bool TWI_NAMED(reserve)(TW_TABLE_NAME* table, size_t count) {
  twi_state* state = &table->base.state;
  if (count <= twi_size(state)) return true;
  const size_t wanted =
      twi_capacity_for(state, count, twi_max_capacity(TWI_SHAPE));
  if (wanted > twi_capacity(state) &&
      !TWI_STEP(rebuild)(table, wanted, twi_next_salt(state, wanted))) {
    return false;
  }
  twi_promise_room(state, count);
  return true;
}

/* Hashes every key again, into the smallest table that fits. Call it after
 * changing keys in place, as a moving collector does. */
TWI_FUNCTION bool TWI_NAMED(rehash)(TW_TABLE_NAME* table) {
  const twi_state* state = &table->base.state;
  const size_t wanted =
      twi_capacity_for(state, twi_size(state), twi_max_capacity(TWI_SHAPE));
  return TWI_STEP(rebuild)(table, wanted, twi_next_salt(state, wanted));
}

/* Replaces the random salt, so that the same calls give the same order in every
 * run. */
TWI_FUNCTION bool TWI_NAMED(set_salt)(TW_TABLE_NAME* table, uint64_t salt) {
  return TWI_STEP(rebuild)(table, twi_capacity(&table->base.state),
                           twi_spread_salt(salt));
}

#undef TW_TABLE_NAME
#undef TW_TABLE_ENTRY
#undef TW_TABLE_KEY
#undef TW_TABLE_KEY_OF
#undef TW_TABLE_HASH
#undef TW_TABLE_EQUAL
#undef TW_TABLE_ALLOCATE
#undef TW_TABLE_FREE
#undef TW_TABLE_CONTEXT

#endif /* TW_TABLE_NAME */
