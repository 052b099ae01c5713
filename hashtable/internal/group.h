/* A group is 15 slots, described by 16 words of 16 bits that are probed at
 * once:
 *
 *   | tag 0 | tag 1 | ... | tag 14 | overflow |
 *
 * A tag is 0 for a free slot, and otherwise a set top bit and 15 bits of its
 * key's hash. A key that finds a group full sets one of the 16 overflow bits,
 * chosen by its hash, and moves on. A lookup goes past a group only if its own
 * bit is set, so most misses end in the first group even when that is full.
 * Boost.Unordered showed the worth of this scheme, with bytes. Tags of a byte
 * match by chance in one miss of 25, and that mispredicted branch costs as
 * much as the rest of the miss.
 *
 *   hash:  | tags (32) | ... | first group | unused (1) | overflow bit (4) |
 */

#pragma once

#include "tickwell/hashtable/internal/c_and_cpp.h"

#if defined(__x86_64__) && defined(__SSE2__) && \
    !defined(TICKWELL_PORTABLE_GROUPS)
#include "tickwell/hashtable/internal/match_sse2.h"
#elif defined(__AARCH64EL__) && !defined(TICKWELL_PORTABLE_GROUPS)
#include "tickwell/hashtable/internal/match_neon.h"
#else
#include "tickwell/hashtable/internal/match_portable.h"
#endif

#define TWI_GROUP_SLOTS 15u
/* In a mask, bit i stands for slot i of a group. */
#define TWI_ALL_SLOTS 0x7fffu

typedef struct twi_group {
  uint16_t words[TWI_GROUP_SLOTS + 1];
} twi_group;

/* What a table without memory probes. It is never written. */
TWI_CONSTANT twi_group twi_empty_group = {{0}};

TWI_INLINED size_t twi_first_slot(uint64_t mask) {
#if defined(__x86_64__) && !defined(__clang__)
  /* GCC follows the builtin with a sign extension, on the way to every hit. */
  __asm__("rep bsf %0, %0" : "+r"(mask) : : "cc");
  return mask;
#else
  return TWI_CAST(size_t, __builtin_ctzll(mask));
#endif
}

/* The tag for an even slot, and above it the tag for an odd one. Two tags
 * spread over a vector in one step less than a single tag does. */
TWI_INLINED uint32_t twi_tags(uint64_t hash) {
  return TWI_CAST(uint32_t, hash >> 32) | 0x80008000u;
}
TWI_INLINED void twi_set_tag(twi_group* group, size_t index, uint64_t hash) {
  group->words[index] = TWI_CAST(uint16_t, twi_tags(hash) >> (16 * index & 31));
}

/* The slots that have the tag of `hash`. Bit 15 may be set by chance, and is
 * left for the caller to mask, since the first slot is the same without it. */
TWI_INLINED uint32_t twi_matches(const twi_group* group, uint64_t hash) {
  return twi_match(group->words, twi_tags(hash));
}
TWI_INLINED uint32_t twi_occupied(const twi_group* group) {
  return twi_top_bits(group->words) & TWI_ALL_SLOTS;
}
TWI_INLINED uint32_t twi_vacant(const twi_group* group) {
  return ~twi_top_bits(group->words) & TWI_ALL_SLOTS;
}

TWI_INLINED bool twi_overflowed(const twi_group* group, uint64_t hash) {
  const uint32_t bits = group->words[TWI_GROUP_SLOTS];
  return (bits >> (hash & 15) & 1) != 0;
}
TWI_INLINED bool twi_ever_overflowed(const twi_group* group) {
  return group->words[TWI_GROUP_SLOTS] != 0;
}
TWI_INLINED void twi_mark_overflow(twi_group* group, uint64_t hash) {
  group->words[TWI_GROUP_SLOTS] |= TWI_CAST(uint16_t, 1u << (hash & 15));
}
