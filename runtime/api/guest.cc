// The way in for the file that `tickwell record` preloads. It is no part of the
// API.

#include "profiler/record/guest.h"

#include <type_traits>

[[gnu::section(TW_LIBRARY_SECTION), gnu::used,
  gnu::retain]] static constexpr char kLibraryMark = 1;

extern "C" const tickwell::preload::Hooks* tw_private_join(
    uint32_t version, tickwell::preload::Connect connect,
    const tickwell::preload::Connection* connection) {
  if (version != tickwell::preload::kProtocolVersion) return nullptr;
  return tickwell::guest::Join(connect, *connection);
}
static_assert(
    std::is_same_v<decltype(&tw_private_join), tickwell::preload::Join>);
