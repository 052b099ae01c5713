/* A report of every thread's stack when the process crashes. The conventions of
 * tickwell.h hold here too. */

#ifndef TICKWELL_CRASH_H_
#define TICKWELL_CRASH_H_

#include "tickwell/tickwell.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_crash_options {
  size_t size;
  /* The `tickwell` program, which names native frames. Default: the one in
   * ../bin from this library, or else on PATH. Without it they keep their
   * module and offset. */
  const char* program;
  int32_t fd;             /* Must stay open. Default: standard error. */
  uint32_t time_limit_ms; /* For the whole report. Default 10,000. */
} tw_crash_options;

/* On SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP or SIGSYS: writes one
 * report, flushes running profiles, and passes the signal on to the handler
 * that was there before, or to the default action. No profile needs to run.
 *
 * A host that recovers from such signals should install its own handler after
 * this call, and pass on only those that are fatal.
 *
 * `options` may be null. A second call replaces them. Also does
 * tw_crash_prepare_thread. */
TW_API tw_status tw_crash_handler_install(const tw_crash_options* options);

/* Lets an overflow of the calling thread's stack be reported, by giving it an
 * alternate signal stack if it has none. Other crashes need no such call. */
TW_API tw_status tw_crash_prepare_thread(void);

#ifdef TICKWELL_DISABLED
TW_API tw_status tw_crash_handler_install(const tw_crash_options* options) {
  (void)options;
  return TW_OK;
}
TW_API tw_status tw_crash_prepare_thread(void) { return TW_OK; }
#endif

#ifdef __cplusplus
}
#endif

#endif /* TICKWELL_CRASH_H_ */
