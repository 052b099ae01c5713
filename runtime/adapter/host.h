// How an adapter reaches the process that runs its runtime. In that process,
// host_inside.cc defines these. `tickwell record` links the same naming code
// with definitions that reach in from outside.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "runtime/adapter/range.h"
#include "tickwell/tickwell.h"

namespace tickwell::adapter {

// Returns whether all of it could be read. `walk` may be null. Signal-safe in
// the process itself.
bool CopyFromHost(tw_walk* walk, uintptr_t address, void* out, size_t size);

// The program or library around `address`, or an empty range. Signal-safe in
// the process itself.
Range ModuleAround(tw_walk* walk, Address address);

// Returns a descriptor for reading, or -1 if it is not a regular file: the
// bytes of a pipe or a device are the program's to read.
int OpenInHost(const std::string& path);

}  // namespace tickwell::adapter
