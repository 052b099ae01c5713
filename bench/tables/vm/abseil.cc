#include <absl/base/config.h>

// Debian's build checks iterators even under NDEBUG, which is not Abseil's own
// default and would slow it.
#undef ABSL_OPTION_HARDENED
#define ABSL_OPTION_HARDENED 0
#include <absl/container/flat_hash_map.h>

#include "bench/tables/vm/works.h"

tickwell::bench::vm::Contestant tickwell::bench::vm::Abseil() {
  return EnterPeer<absl::flat_hash_map>(
      "Abseil " + std::to_string(ABSL_LTS_RELEASE_VERSION));
}
