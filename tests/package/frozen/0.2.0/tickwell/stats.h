/* The statistics of the hash tables in a process: those of tickwell/hashtable
 * and tickwell/table.h, the library's own, and any of a runtime's own that
 * report here. Only code built without NDEBUG, or with -DTICKWELL_STATS=1,
 * keeps any. */

#ifndef TICKWELL_STATS_H_
#define TICKWELL_STATS_H_

#include <stddef.h>
#include <stdint.h>

#include "tickwell/tickwell.h"

#if defined(TICKWELL_DISABLED)
#define TW_STATS_ENABLED 0
#elif defined(TICKWELL_STATS) ? TICKWELL_STATS + 0 : !defined(NDEBUG)
#define TW_STATS_ENABLED 1
#else
#define TW_STATS_ENABLED 0
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum { TW_STATS_TEXT = 0, TW_STATS_JSON = 1 };

/* Calls `write` once with the whole dump. `text` ends with a zero byte, which
 * `size` leaves out, and is valid only during the call.
 * Returns TW_INVALID_ARGUMENT for another format, or if `write` is null. */
TW_API tw_status tw_stats_dump(int format,
                               void (*write)(void* user, const char* text,
                                             size_t size),
                               void* user);

/* Makes the library's own tables count, each from its next allocation on. Code
 * that keeps statistics and includes this header calls it as it is loaded. */
TW_API void tw_stats_enable(void);

#ifdef TICKWELL_DISABLED
TW_API tw_status tw_stats_dump(int format,
                               void (*write)(void* user, const char* text,
                                             size_t size),
                               void* user) {
  (void)format, (void)write, (void)user;
  return TW_UNAVAILABLE;
}
TW_API void tw_stats_enable(void) {}
#endif

/* A runtime's own table reports through the next five calls. Without
 * statistics they compile to nothing, and need no library.
 *
 * Threads: as for the table, whose readers may report lookups at once.
 * Each call accepts a null handle, and does nothing. Not signal-safe. */
typedef struct tw_stats tw_stats;

/* How a table deals with keys that want the same bucket. Double hashing costs
 * about the same as quadratic probing. */
enum { TW_STATS_CHAINED = 1, TW_STATS_LINEAR = 2, TW_STATS_QUADRATIC = 3 };

/* Puts a table in the dump. `name` is copied. Returns null if `name` is null,
 * the scheme is unknown or memory is short; tw_last_error says which. */
tw_stats* tw_stats_open(const char* name, int scheme);

/* Frees the handle. The counts stay, among those of destroyed tables. */
void tw_stats_close(tw_stats* stats);

/* Reports a lookup that added nothing. `passed` is the number of other entries,
 * deleted ones too, that it went past. */
void tw_stats_lookup(tw_stats* stats, int found, size_t passed);

/* Reports a lookup that missed, and so adds a key. The verdict rests on these.
 */
void tw_stats_insert(tw_stats* stats, uint64_t hash, size_t passed);

/* Reports the number of entries, deleted ones too, and of buckets. An insertion
 * adds one entry by itself, so call this at the start, and after growing or
 * erasing, or simply before each tw_stats_insert. */
void tw_stats_resize(tw_stats* stats, size_t size, size_t capacity);

/* Private to tickwell/table.h. */
void tw_stats_table_event(tw_stats* stats, int event, uint64_t a, uint64_t b);

#ifdef __cplusplus
}
#endif

#if defined(TW_STATS_IMPLEMENTATION)
/* The library defines the calls. */
#elif !TW_STATS_ENABLED
#define tw_stats_open(name, scheme) \
  ((void)(name), (void)(scheme), (tw_stats*)NULL)
#define tw_stats_close(stats) ((void)(stats))
#define tw_stats_lookup(stats, found, passed) \
  ((void)(stats), (void)(found), (void)(passed))
#define tw_stats_insert(stats, hash, passed) \
  ((void)(stats), (void)(hash), (void)(passed))
#define tw_stats_resize(stats, size, capacity) \
  ((void)(stats), (void)(size), (void)(capacity))
#elif defined(__GNUC__)
/* Weak, so that including this header does not oblige a program to link. */
static void tw_stats_enable_if_linked(void)
    __attribute__((weakref("tw_stats_enable")));
__attribute__((constructor(101))) static void tw_stats_enable_on_load(void) {
  if (tw_stats_enable_if_linked) tw_stats_enable_if_linked();
}
#endif

#endif /* TICKWELL_STATS_H_ */
