// The unwinder's work outside signal handlers.

#pragma once

namespace tickwell::unwind {

// Compiles unwind tables for the code that walks keep meeting, and frees those
// of unloaded libraries. Call it every 20 to 50 ms. It takes nanoseconds when
// there is nothing to do, and about 2 ms at most. Walks are right without it,
// only slower. Threads: any.
void Maintain();

// Call these from pthread_atfork handlers. The lock is a leaf: take it after
// any that is held around calls into the unwinder. The child keeps its modules,
// tables and JIT rules.
void LockBeforeFork();
void UnlockInParent();
void UnlockInChild();

}  // namespace tickwell::unwind
