#pragma once

#include "runtime/adapter/outside.h"

namespace tickwell::luajit {

// The adapter::RuntimeFinder of LuaJIT.
std::optional<adapter::FoundRuntime> FindFromOutside(
    adapter::OtherProcess& process, const adapter::Binary& binary);

}  // namespace tickwell::luajit
