#include <stdlib.h>

#ifndef FRAME_BYTES
#define FRAME_BYTES 200
#endif

void plugin_call(void (*callback)(void)) {
  volatile char locals[FRAME_BYTES];
  locals[0] = 1;
  callback();
  locals[1] = locals[0];
}

// Its first call goes through the loader's lazy binding.
long plugin_parse(const char* text) { return strtol(text, NULL, 10) + 1; }
