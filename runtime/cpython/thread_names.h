#pragma once

namespace tickwell::cpython {

// From now on, each thread that `threading` starts has its name from there.
void NameNewThreads();

}  // namespace tickwell::cpython
