// 1,024 distinct functions with varied frames, which call each other along a
// given path.

#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { kMazeFunctions = 1024 };

// Calls `leaf` under the `depth` functions that `path` numbers, root first.
void EnterMaze(const uint16_t* path, int depth, void (*leaf)(void));

#ifdef __cplusplus
}
#endif
