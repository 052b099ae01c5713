// Tells a program's own code from the wrappers that it calls, so that a wait is
// named for the line that asked for it and not for a futex.

#pragma once

#include <cstdint>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

// In the order of how much a frame says about the program.
enum class CodeOwner : uint8_t {
  kNobody,   // A label, such as "[lock]".
  kSystem,   // libc, the loader, the kernel and Tickwell.
  kRuntime,  // An interpreter, or a language's standard library.
  kProgram,  // All else, so also the packages that the program uses.
};

CodeOwner OwnerOf(const Profile& profile, const Frame& frame);

// By stack id: the start of the stack that ends in its innermost frame of the
// program. Without such a frame it ends in the runtime's, or else the system's.
// It is empty if the stack has only labels.
std::vector<StackId> OwnPartsOfStacks(const Profile& profile);

}  // namespace tickwell
