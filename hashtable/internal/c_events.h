/* What a table in C reports to tw_stats_table_event, with the two numbers of
 * each event. These are compiled into hosts, so their values never change. */

#pragma once

enum { TWI_SCHEME_GROUPS = 0 };

enum {
  TWI_HIT = 0,        /* Groups passed, and wrong comparisons. */
  TWI_MISS = 1,       /* The same. */
  TWI_INSERTION = 2,  /* The same, of a miss that is looking for room. */
  TWI_INSERTED = 3,   /* The hash, and whether the slot was a deleted one. */
  TWI_ERASED = 4,     /* 0, and whether the slot is now a deleted one. */
  TWI_CLEARED = 5,    /* 0 and 0. */
  TWI_REBUILDING = 6, /* The size, and 0. */
  TWI_REBUILT = 7     /* The capacity, and the bytes. */
};
