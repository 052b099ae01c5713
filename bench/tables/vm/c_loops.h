/* The loops of works.h over the table in C, compiled as C. */

#pragma once

#include <stdint.h>

typedef struct pair {
  uint64_t key;
  uint64_t value;
} pair;

#define TW_TABLE_NAME numbers
#define TW_TABLE_ENTRY pair
#define TW_TABLE_KEY uint64_t
#define TW_TABLE_KEY_OF(entry) (entry)->key
#define TW_TABLE_HASH(key) (key)
#include "tickwell/table.h"

#ifdef __cplusplus
extern "C" {
#endif

void c_fill(numbers* table, const uint64_t* keys, size_t count);
uint64_t c_find(const numbers* table, const uint64_t* keys, size_t count);
uint64_t c_follow(const numbers* table, const uint64_t* keys, size_t count);
void c_churn(numbers* table, const uint64_t* oldest, const uint64_t* fresh,
             size_t count);
/* Each lookup is a table's index and a key. */
uint64_t c_find_in_many(const numbers* tables, const uint64_t* lookups,
                        size_t count);

#ifdef __cplusplus
}
#endif
