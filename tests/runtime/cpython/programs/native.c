/* Native code for ctypes, which releases the GIL while it runs. */

#include "tickwell/tickwell.h"

const tw_profile_options manual_options = {.size = sizeof(tw_profile_options),
                                           .engine = TW_ENGINE_MANUAL};

static volatile unsigned long turns;

void spin_natively(void) {
  for (int i = 0; i < 1000000; ++i) ++turns;
}

void call_back(void (*function)(void)) {
  function();
  ++turns;
}
