// Optimised code with every shape of frame, for the unwinder to walk.

#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void Callback(void);

// Calls `leaf` under `depth` frames whose shapes depend on `seed`.
void DescendVaried(int depth, uint64_t seed, Callback* leaf);
// Adds exactly `depth` frames, which is at least 1.
void Recurse(int depth, Callback* leaf);
// Goes through libc, a PLT stub and the vDSO.
void UseLibraries(void);
// Reads a byte under `depth` + 1 frames that keep frame pointers.
void ReadWithFramePointers(int depth, int fd);
void ReadAfterAlloca(int bytes, int fd);

// Position-independent functions that call their argument. They have no unwind
// information, and are there to be copied.
extern const uint8_t kFramePointerCode[], kFramePointerCodeEnd[];
extern const uint8_t kFixedFrameCode[], kFixedFrameCodeEnd[];
enum { kFixedFrameBytes = 48 };

// Calls `function` on another stack, with no unwind information.
void CallOnStack(Callback* function, void* top);

#ifdef __cplusplus
}
#endif
