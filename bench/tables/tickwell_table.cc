#include "bench/tables/tickwell_table.h"

namespace tickwell::bench {
namespace {

template <typename Key>
using PlainMap = DefaultMap<Key, TableMode::kPlain>;
template <typename Key>
using CommonMap = FlatMap<Key, uint64_t, CommonTraits, CommonPairAllocator<Key>,
                          TableMode::kPlain>;

}  // namespace

Peer TickwellTable() {
  return {Enter<PlainMap>("Tickwell"), Enter<CommonMap>("Tickwell")};
}

double BatchSpeedup(const Workload<uint64_t>& workload) {
  PlainMap<uint64_t> table;
  InsertAll(table, workload.keys.first(workload.size));
  uint64_t sum = 0;
  const auto singly = [&] {
    for (const uint64_t key : workload.keys.first(workload.size)) {
      sum += table.find(key)->second;
    }
  };
  const auto batched = [&] {
    table.find_batch(workload.keys.first(workload.size),
                     [&](size_t, auto found) { sum -= found->second; });
  };
  const Estimate ratio = PairedRatio(
      3, [&] { return TimeCpu(singly); }, [&] { return TimeCpu(batched); });
  if (sum != 0) std::abort();
  return ratio.value;
}

}  // namespace tickwell::bench
