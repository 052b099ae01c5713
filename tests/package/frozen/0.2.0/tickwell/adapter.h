/* An adapter shows a runtime's frames in programs that know nothing of
 * Tickwell. It is a shared library, linked with -ltickwell, that defines the
 * function below and is named to `tickwell record --adapter`. */

#ifndef TICKWELL_ADAPTER_H_
#define TICKWELL_ADAPTER_H_

#include "tickwell/tickwell.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Valid until the process ends. */
typedef struct tw_recording {
  size_t size;
  /* TW_MODE_*. Of several, it is the first of ALLOC, WALL, CPU and LOCK. The
   * calls for locks and tasks may be made in any mode. */
  uint32_t mode;
  /* Puts a warning in the profile, and shows it to the user. Not signal-safe.
   */
  void (*warn)(const char* message);
} tw_recording;

/* Called once in each program that is recorded, before its main function, and
 * whether or not the runtime is in it. So refer to the runtime's symbols
 * weakly, or find them with dlsym.
 *
 * Returns null if it has attached or the runtime is absent, or else why the
 * runtime's frames will be missing. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
const char*
tw_adapter_attach(const tw_recording* recording);

#ifdef __cplusplus
}
#endif

#endif /* TICKWELL_ADAPTER_H_ */
