#pragma once

#include "duktape.h"

/* Each returns non-zero if it fails. */
int AttachProfiler(duk_context* context);
int StartProfile(void);
int FinishProfile(void); /* Prints the report, and saves profile.{tw,html}. */
