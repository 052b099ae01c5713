#include <unordered_map>

#include "bench/tables/workload.h"

tickwell::bench::Peer tickwell::bench::StandardTable() {
  return StandardShape<std::unordered_map>::Both(
      "libstdc++ " + std::to_string(_GLIBCXX_RELEASE));
}
