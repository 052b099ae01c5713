/* What all types of table in C share. tickwell/table.h defines one type. */

#pragma once

#include <stdlib.h>

#include "tickwell/hashtable/internal/block.h"
#include "tickwell/hashtable/internal/c_events.h"
#include "tickwell/hashtable/internal/huge_pages.h"
#include "tickwell/stats.h"

/* These expand to the names and the shape of the type being defined. */
#define TWI_PASTE(a, b) a##b
#define TWI_JOIN(a, b) TWI_PASTE(a, b)
#define TWI_QUOTE(word) #word
#define TWI_TEXT(word) TWI_QUOTE(word)
#define TWI_NAMED(function) TWI_JOIN(TW_TABLE_NAME, _##function)
#define TWI_STEP(function) TWI_JOIN(twi_##function##_in_, TW_TABLE_NAME)
#define TWI_ENTRY TWI_STEP(entry)
#define TWI_KEY TWI_STEP(key)
#define TWI_SHAPE twi_shape_of(sizeof(TWI_ENTRY), __alignof__(TWI_ENTRY))

typedef struct twi_table {
  twi_state state;
#if TW_STATS_ENABLED
  tw_stats* stats; /* Null until the table first allocates. */
#endif
} twi_table;

TWI_INLINED twi_table twi_empty_table(void) {
  twi_table table;
  memset(&table, 0, sizeof table);
  table.state = twi_empty_state();
  return table;
}

TWI_INLINED twi_shape twi_shape_of(size_t slot_bytes, size_t alignment) {
  const twi_shape shape = {slot_bytes, alignment < 8 ? 8 : alignment, 0};
  return shape;
}

/* Strict C99 hides it. */
#if !defined(__cplusplus) && \
    (!defined(_POSIX_C_SOURCE) || _POSIX_C_SOURCE < 200112L)
int posix_memalign(void** block, size_t alignment, size_t bytes);
#endif

TWI_INLINED void* twi_allocate(size_t bytes, size_t alignment) {
  void* block = TWI_NULL;
  if (alignment <= 16) {
    block = malloc(bytes);
  } else if (posix_memalign(&block, alignment, bytes) != 0) {
    return TWI_NULL;
  }
  if (block != TWI_NULL) twi_advise_huge_pages(block, bytes);
  return block;
}

#if TW_STATS_ENABLED
TWI_INLINED void twi_count(const twi_table* table, int event, uint64_t a,
                           uint64_t b) {
  if (table->stats != TWI_NULL) tw_stats_table_event(table->stats, event, a, b);
}
TWI_INLINED void twi_open_stats(twi_table* table, const char* name) {
  if (table->stats == TWI_NULL)
    table->stats = tw_stats_open(name, TWI_SCHEME_GROUPS);
}
TWI_INLINED void twi_close_stats(const twi_table* table) {
  tw_stats_close(table->stats);
}
#else
#define twi_count(table, event, a, b) ((void)(event), (void)(a), (void)(b))
#define twi_open_stats(table, name) ((void)0)
#define twi_close_stats(table) ((void)0)
#endif

TWI_INLINED void twi_erase_at(twi_table* table, twi_place place) {
  twi_vacate(&table->state, place);
  twi_count(table, TWI_ERASED, 0, twi_ever_overflowed(place.group));
}

/* The first occupied slot that is not before slot number `slot`. */
TWI_INLINED twi_place twi_occupied_from(const twi_state* state, size_t slot) {
  uint32_t wanted = TWI_ALL_SLOTS << slot % TWI_GROUP_SLOTS;
  twi_place place = {TWI_NULL, 0};
  for (size_t i = slot / TWI_GROUP_SLOTS; i <= state->last_group; ++i) {
    const uint32_t occupied = twi_occupied(state->groups + i) & wanted;
    if (occupied != 0) {
      place.group = state->groups + i;
      place.index = twi_first_slot(occupied);
      break;
    }
    wanted = TWI_ALL_SLOTS;
  }
  return place;
}
