/* Duktape as it ships, in place of the example's profiling.c. */
#include <plain_duktape.inc>

#include "runtime/example/duktape/profiling.h"

int AttachProfiler(duk_context* context) { return !context; }
int StartProfile(void) { return 1; }
int FinishProfile(void) { return 0; }
