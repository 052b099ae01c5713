/* The statistics of every Tickwell hash table in the process: the host's, from
 * tickwell/hashtable, and the library's own. Only code built without NDEBUG, or
 * with -DTICKWELL_STATS=1, keeps any. */

#ifndef TICKWELL_STATS_H_
#define TICKWELL_STATS_H_

#include <stddef.h>

#include "tickwell/tickwell.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TW_STATS_TEXT = 0, TW_STATS_JSON = 1 };

/* Calls `write` once with the whole dump. `text` ends with a zero byte, which
 * `size` leaves out, and is valid only during the call.
 * Returns TW_INVALID_ARGUMENT for another format, or if `write` is null. */
tw_status tw_stats_dump(int format,
                        void (*write)(void* user, const char* text,
                                      size_t size),
                        void* user);

#ifdef __cplusplus
}
#endif

#endif /* TICKWELL_STATS_H_ */
