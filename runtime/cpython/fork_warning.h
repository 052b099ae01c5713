// From 3.12, os.fork warns if the process has a second thread, and filters may
// make an error of that. The collector's thread is prepared for forks.

#pragma once

namespace tickwell::cpython {

// Has the warning appear only when the program has threads of its own.
void HideCollectorFromForkWarning();

}  // namespace tickwell::cpython
