/* Tables in C for c_table_test.cc, behind calls that hide their types. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a table's hash and allocator see. */
typedef struct test_vm {
  uint64_t hash_mask;
  int allocations_until_failure; /* Negative for never. */
  size_t live_bytes;
} test_vm;

/* Runs a seeded sequence of calls beside a plain array. Returns null if they
 * always agree, or else the condition that failed, and sets `step`. */
const char* run_against_model(test_vm* vm, uint64_t seed, unsigned keys,
                              int* step);

/* Interns `count` words in a table of pointers with the default allocator, and
 * returns how many were distinct. */
size_t count_distinct(const char* const* words, size_t count);

/* Whether 100 entries that ask for 128-byte alignment get it. */
bool aligns_wide_entries(void);

size_t empty_table_bytes(void);

#ifdef __cplusplus
}
#endif
