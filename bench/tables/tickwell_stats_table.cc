#include "bench/tables/tickwell_table.h"

namespace tickwell::bench {
namespace {

template <typename Key>
using CountingMap = DefaultMap<Key, TableMode::kStats>;

}  // namespace

Contestant TickwellTableWithStats() {
  return Enter<CountingMap>("Tickwell with statistics");
}

}  // namespace tickwell::bench
