#include "bench/tables/workload.h"

#if __has_include(<tsl/robin_map.h>)
#include <tsl/robin_map.h>

namespace tickwell::bench {
namespace {

template <typename Key, typename Value, typename Hash = std::hash<Key>,
          typename Equal = std::equal_to<Key>,
          typename Allocator = std::allocator<std::pair<Key, Value>>>
using RobinMap = tsl::robin_map<Key, Value, Hash, Equal, Allocator>;

// Releases before 1.3 do not say which they are.
#ifdef TSL_RH_VERSION_MAJOR
const std::string kRobinVersion = std::to_string(TSL_RH_VERSION_MAJOR) + "." +
                                  std::to_string(TSL_RH_VERSION_MINOR);
#else
const std::string kRobinVersion = "1.2 or older";
#endif

}  // namespace

Peer RobinTable() {
  return StandardShape<RobinMap>::Both("robin-map " + kRobinVersion);
}

}  // namespace tickwell::bench
#else
tickwell::bench::Peer tickwell::bench::RobinTable() {
  return {{"robin-map"}, {"robin-map"}};
}
#endif
