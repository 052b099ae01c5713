// The C library's main heap, where nearly all of a single-threaded Lua lives.
//
// A walker's checked read costs a system call for each page, and a real stack
// touches dozens. This heap is one mapping, so one check covers all of it.

#pragma once

#include "runtime/lua/layout.h"

namespace tickwell::lua {

// Zero if unknown.
Address FindMainHeapStart();

// The part that can be read in place during this walk. Signal-safe.
Range ReadableMainHeap(Address start, tw_walk* walk);

}  // namespace tickwell::lua
