#include "profiler/unwind/upkeep.h"

#include "profiler/unwind/module_rules.h"
#include "profiler/unwind/reclaim.h"

namespace tickwell::unwind {

void Maintain() {
  CompileWantedPages();
  DropTablesOfUnloadedModules();
}

void LockBeforeFork() { WriterMutex().lock(); }

void UnlockInParent() { WriterMutex().unlock(); }

void UnlockInChild() {
  ForgetReadSections();
  WriterMutex().unlock();
}

}  // namespace tickwell::unwind
