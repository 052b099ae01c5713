// The binaries that report their own blocks. What they take from malloc, new
// and mmap holds those blocks, so it must not be counted again.
//
// Threads: any.

#pragma once

#include <span>

#include "profiler/unwind/walk.h"

namespace tickwell {

// `code` is any address in the binary.
void AddHeapOwner(void* code);

// `callers` are those of malloc, new or mmap, leaf first.
SIGNAL_SAFE bool IsLeftToHeapOwner(std::span<const unwind::Frame> callers);

}  // namespace tickwell
