// The recording that this process has joined.

#pragma once

#include "runtime/include/preload_protocol.h"

namespace tickwell::preload {

// Null unless libtickwell.so has joined one.
const Hooks* TheHooks();

// Does nothing unless crashes are reported.
void PrepareThreadForCrash();

// Loads a library from the folder of the preloaded file, outside the global
// scope.
void* OpenBesideThisFile(const char* library);

}  // namespace tickwell::preload
