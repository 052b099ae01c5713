// Samples the blocks that the preloaded file sees a program take from malloc,
// new and mmap. Only `tickwell record` gets them.
//
// Threads: any. Nothing here takes a lock, allocates or changes errno.

#pragma once

#include "runtime/include/watch_protocol.h"

namespace tickwell {

extern const preload::HeapHooks kHeapHooks;

}  // namespace tickwell
