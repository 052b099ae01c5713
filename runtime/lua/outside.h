#pragma once

#include "runtime/adapter/outside.h"

namespace tickwell::lua {

// The adapter::RuntimeFinder of Lua.
std::optional<adapter::FoundRuntime> FindFromOutside(
    adapter::OtherProcess& process, const adapter::Binary& binary);

}  // namespace tickwell::lua
