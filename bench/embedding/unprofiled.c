/* Duktape as it ships, in place of the example's profiling.c. */
#include <../share/duktape/duktape.c>

#include "runtime/example/duktape/profiling.h"

int AttachProfiler(duk_context* context) { return !context; }
int StartProfile(void) { return 1; }
int FinishProfile(void) { return 0; }
