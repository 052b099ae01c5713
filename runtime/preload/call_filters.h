// A program may put itself under a seccomp filter that kills for a call which
// sampling makes. Sampling then ends before the filter is installed, here and
// in the programs that inherit it.

#pragma once

namespace tickwell::preload {

// If that has happened, marks the collector's variable so that the next program
// does not connect.
void PassOnMuting(char* const environment[]);

}  // namespace tickwell::preload
