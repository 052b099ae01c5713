// Our unwinder and its peers, behind one signature.

#pragma once

#include <ucontext.h>

namespace tickwell::bench {

// Walks the main thread from a signal handler. Returns the number of frames.
using Walker = int(const ucontext_t& context);

// Includes making the reader, as a real handler must.
int WalkWithTickwell(const ucontext_t& context);
int WalkWithLibgcc(const ucontext_t& context);
// Null if it is not installed.
Walker* LibunwindWalker();

}  // namespace tickwell::bench
