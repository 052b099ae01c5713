#include "tests/hashtable/c_tables.h"

#include <stdlib.h>
#include <string.h>

/* Blocks are aligned to only 8 bytes, as those of many VMs are. */
static void* vm_allocate(test_vm* vm, size_t bytes) {
  if (vm->allocations_until_failure-- == 0) return NULL;
  vm->live_bytes += bytes;
  char* block = malloc(bytes + 8);
  return block + 8;
}
static void vm_free(test_vm* vm, void* block, size_t bytes) {
  vm->live_bytes -= bytes;
  free((char*)block - 8);
}

typedef struct cell {
  uint32_t key;
  int value;
  uint32_t odd_size;
} cell;

#define TW_TABLE_NAME cells
#define TW_TABLE_ENTRY cell
#define TW_TABLE_KEY uint32_t
#define TW_TABLE_CONTEXT test_vm*
#define TW_TABLE_KEY_OF(entry) (entry)->key
#define TW_TABLE_HASH(key) ((key)&context->hash_mask)
#define TW_TABLE_ALLOCATE(bytes) vm_allocate(context, bytes)
#define TW_TABLE_FREE(block, bytes) vm_free(context, block, bytes)
#include "tickwell/table.h"

#define TW_TABLE_NAME strings
#define TW_TABLE_ENTRY const char*
#define TW_TABLE_KEY const char*
#define TW_TABLE_KEY_OF(entry) *(entry)
#define TW_TABLE_HASH(key) (key)[0]
#define TW_TABLE_EQUAL(a, b) (strcmp(a, b) == 0)
#include "tickwell/table.h"

typedef struct __attribute__((aligned(128))) wide {
  int key;
} wide;

#define TW_TABLE_NAME wides
#define TW_TABLE_ENTRY wide
#define TW_TABLE_KEY int
#define TW_TABLE_KEY_OF(entry) (entry)->key
#define TW_TABLE_HASH(key) (key)
#include "tickwell/table.h"

#define CHECK(condition) \
  if (!(condition)) return #condition

enum { MAX_KEYS = 1024 };

typedef struct trial {
  cells table;
  int values[MAX_KEYS]; /* 0 for an absent key. */
  size_t size;
  uint64_t random;
} trial;

static unsigned below(trial* t, unsigned limit) {
  t->random = t->random * 6364136223846793005u + 1442695040888963407u;
  return (unsigned)(t->random >> 33) % limit;
}

/* Visits every entry, and erases those whose value `divisor` divides. */
static const char* sweep(trial* t, int divisor) {
  size_t unseen = t->size;
  for (cell* at = NULL; (at = cells_next(&t->table, at)) != NULL; --unseen) {
    CHECK(at->value != 0 && at->value == t->values[at->key]);
    if (at->value % divisor != 0) continue;
    t->values[at->key] = 0;
    --t->size;
    cells_erase_entry(&t->table, at);
  }
  CHECK(unseen == 0);
  return NULL;
}

static const char* change_whole(trial* t, bool may_fail) {
  const unsigned count = below(t, 500);
  switch (below(t, 6)) {
    case 0:
      CHECK(cells_reserve(&t->table, count) ? cells_capacity(&t->table) >= count
                                            : may_fail);
      CHECK(!cells_reserve(&t->table, SIZE_MAX));
      break;
    case 1:
      CHECK(cells_rehash(&t->table) ? cells_capacity(&t->table) <= 3 * t->size
                                    : may_fail);
      break;
    case 2:
      CHECK(cells_set_salt(&t->table, count) || may_fail);
      break;
    case 3:
      if (count % 4 != 0) break;
      cells_clear(&t->table);
      memset(t->values, 0, sizeof t->values);
      t->size = 0;
      break;
    default:
      return sweep(t, 3);
  }
  return sweep(t, 1 << 30);
}

static const char* take_step(trial* t, unsigned keys, int value) {
  const uint32_t key = below(t, keys);
  const bool is_present = t->values[key] != 0;
  const bool may_fail = below(t, 8) == 0;
  t->table.context->allocations_until_failure = may_fail ? 0 : -1;
  const unsigned choice = below(t, 100);
  if (choice < 50) {
    bool added;
    cell* entry = cells_insert(&t->table, key, &added);
    CHECK(entry != NULL ? added == !is_present
                        : may_fail && !added && !is_present);
    if (added) {
      entry->key = key;
      entry->value = t->values[key] = value;
      ++t->size;
    }
    CHECK(entry == cells_find(&t->table, key));
  } else if (choice < 80) {
    CHECK(cells_erase(&t->table, key) == is_present);
    t->size -= is_present;
    t->values[key] = 0;
  } else if (choice < 99) {
    const cell* found = cells_find(&t->table, key);
    CHECK((found == NULL ? 0 : found->value) == t->values[key]);
  } else {
    return change_whole(t, may_fail);
  }
  CHECK(cells_size(&t->table) == t->size);
  return NULL;
}

const char* run_against_model(test_vm* vm, uint64_t seed, unsigned keys,
                              int* step) {
  trial t = {.random = seed};
  cells_init(&t.table, vm);
  CHECK(keys <= MAX_KEYS && cells_set_salt(&t.table, seed) &&
        vm->live_bytes == 0);
  const char* failure = NULL;
  for (*step = 1; *step <= 6000 && failure == NULL; ++*step) {
    failure = take_step(&t, keys, *step);
  }
  cells_destroy(&t.table);
  return failure;
}

size_t count_distinct(const char* const* words, size_t count) {
  strings table;
  strings_init(&table);
  for (size_t i = 0; i < count; ++i) {
    bool added;
    const char** entry = strings_insert(&table, words[i], &added);
    if (added) *entry = words[i];
  }
  const size_t distinct = strings_size(&table);
  strings_destroy(&table);
  return distinct;
}

bool aligns_wide_entries(void) {
  wides table;
  wides_init(&table);
  uintptr_t addresses = 0;
  for (int key = 0; key < 100; ++key) {
    bool added;
    wide* entry = wides_insert(&table, key, &added);
    entry->key = key;
    addresses |= (uintptr_t)entry;
  }
  wides_destroy(&table);
  return addresses % 128 == 0;
}

size_t empty_table_bytes(void) { return sizeof(strings); }
