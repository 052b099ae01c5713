// The rule for an address in a module.
//
// At first the handler interprets .eh_frame in place. When it comes back to a
// page of code, it asks for that page to be compiled into a RuleTable. So a
// large library costs nothing to load, and tables exist only for code that
// runs.

#pragma once

#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/loaded_module.h"
#include "profiler/unwind/rule.h"

namespace tickwell::unwind {

// kUnknown if the module could not be read.
SIGNAL_SAFE Rule FindModuleRule(const LoadedModule& module, uintptr_t address,
                                SafeReader& reader);

// Both take WriterMutex(), but never for longer than one page's work.
void CompileWantedPages();
void DropTablesOfUnloadedModules();

}  // namespace tickwell::unwind
