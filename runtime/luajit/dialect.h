// What differs between builds of LuaJIT. It is read off each build's own code
// and tables, so a new release or fork needs no entry anywhere.

#pragma once

#include <optional>
#include <string_view>

#include "runtime/adapter/outside.h"
#include "runtime/luajit/layout.h"

namespace tickwell::luajit {

// `interpreter` is that function, in `binary`. Nothing if it is not as
// expected.
std::optional<Dialect> DiscoverDialect(adapter::OtherProcess& process,
                                       const adapter::Binary& binary,
                                       Range interpreter);

}  // namespace tickwell::luajit
