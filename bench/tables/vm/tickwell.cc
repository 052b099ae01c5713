#include "bench/tables/vm/c_loops.h"
#include "bench/tables/vm/works.h"
#include "tickwell/hashtable/flat_map.h"

namespace tickwell::bench::vm {
namespace {

struct LoopsInC {
  struct Table : numbers {
    Table() { numbers_init(this); }
    Table(const Table&) = delete;
    ~Table() { numbers_destroy(this); }
    size_t size() const { return numbers_size(this); }
  };
  using Keys = std::span<const uint64_t>;

  static void Fill(Table& table, Keys keys) {
    c_fill(&table, keys.data(), keys.size());
  }
  static uint64_t Find(const Table& table, Keys keys) {
    return c_find(&table, keys.data(), keys.size());
  }
  static uint64_t Follow(const Table& table, Keys keys) {
    return c_follow(&table, keys.data(), keys.size());
  }
  static void Churn(Table& table, const uint64_t* oldest, const uint64_t* fresh,
                    size_t count) {
    c_churn(&table, oldest, fresh, count);
  }
  static uint64_t FindInMany(const Table* tables,
                             std::span<const TinyKeys::Lookup> lookups) {
    return c_find_in_many(tables, &lookups[0].table, lookups.size());
  }
};

}  // namespace

Contestant Tickwell() {
  using Loop = Loops<FlatMap<uint64_t, uint64_t>>;
  constexpr auto kViews = MeasureInterning<FlatMap<std::string_view, uint64_t>>;
  constexpr auto kStrings = MeasureInterning<FlatMap<std::string, uint64_t>>;
  return {"Tickwell",
          sizeof(Loop::Table),
          MeasureIntegers<Loop>,
          MeasureTiny<Loop>,
          kViews,
          kViews,
          kStrings,
          kStrings};
}

Contestant TickwellSmall() {
  using Loop = Loops<SmallMap<uint64_t, uint64_t>>;
  return {"SmallMap", sizeof(Loop::Table), nullptr, MeasureTiny<Loop>};
}

Contestant TickwellInC() {
  return {"Tickwell in C", sizeof(numbers), MeasureIntegers<LoopsInC>,
          MeasureTiny<LoopsInC>};
}

}  // namespace tickwell::bench::vm
