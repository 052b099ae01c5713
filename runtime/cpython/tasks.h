// Reports asyncio's tasks.

#pragma once

namespace tickwell::cpython {

// After Attach, and before Python starts or with the GIL. Only the first call
// does anything.
void FollowTasks();

// Whether that has been called, and something is recording.
bool IsFollowingTasks();

}  // namespace tickwell::cpython
