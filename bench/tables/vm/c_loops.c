#include "bench/tables/vm/c_loops.h"

__attribute__((always_inline)) static inline void add(numbers* table,
                                                      uint64_t key) {
  bool added;
  pair* entry = numbers_insert(table, key, &added);
  if (added) *entry = (pair){key, 1};
}

void c_fill(numbers* table, const uint64_t* keys, size_t count) {
  for (size_t i = 0; i < count; ++i) add(table, keys[i]);
}

uint64_t c_find(const numbers* table, const uint64_t* keys, size_t count) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; ++i) {
    const pair* found = numbers_find(table, keys[i]);
    if (found != NULL) sum += found->value;
  }
  return sum;
}

uint64_t c_follow(const numbers* table, const uint64_t* keys, size_t count) {
  uint64_t value = 1;
  for (size_t i = 0; i < count; ++i)
    value = numbers_find(table, keys[i] - 1 + value)->value;
  return value;
}

void c_churn(numbers* table, const uint64_t* oldest, const uint64_t* fresh,
             size_t count) {
  for (size_t i = 0; i < count; ++i) {
    numbers_erase(table, oldest[i]);
    add(table, fresh[i]);
  }
}

uint64_t c_find_in_many(const numbers* tables, const uint64_t* lookups,
                        size_t count) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; ++i) {
    const pair* found =
        numbers_find(tables + lookups[2 * i], lookups[2 * i + 1]);
    if (found != NULL) sum += found->value;
  }
  return sum;
}
