#pragma once

#include "runtime/adapter/outside.h"

namespace tickwell::cpython {

// The adapter::RuntimeFinder of CPython.
std::optional<adapter::FoundRuntime> FindFromOutside(
    adapter::OtherProcess& process, const adapter::Binary& binary);

}  // namespace tickwell::cpython
