// Runs the naming code of Tickwell's own adapters on behalf of a process, so
// that the process needs no thread for it.

#pragma once

#include <span>

#include "profiler/process/host_files.h"
#include "runtime/adapter/outside.h"
#include "runtime/include/preload_protocol.h"
#include "tickwell/tickwell.h"

namespace tickwell {

// As tw_vm_options::describe. Where the process's memory or files cannot be
// read, or `files` is null, the note still gives the function's file and line.
// Threads: one at a time.
bool DescribeFromOutside(preload::Describer describer, HostFiles* files,
                         uint64_t id, std::span<const std::byte> note,
                         tw_function& function);

// The runtimes that can be read from outside.
std::span<const adapter::RuntimeFinder> RuntimeFinders();

}  // namespace tickwell
