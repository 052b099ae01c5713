// Dumps the statistics of every table in the process, libtickwell's included.
//
// Threads: any, while the tables are in use. Not signal-safe.

#pragma once

#include <cstdlib>
#include <string>

#include "tickwell/stats/internal/describe.h"
#include "tickwell/stats/internal/registry.h"
#include "tickwell/stats/internal/request.h"

namespace tickwell {

enum class StatsFormat { kText, kJson };

namespace stats_internal {

// Records summed by name, in the order of their names.
class Sums {
 public:
  Sums() = default;
  Sums(const Sums&) = delete;
  ~Sums() {
    for (Record* list : lists_) {
      while (Record* sum = list) {
        list = sum->next;
        std::free(sum);
      }
    }
  }

  void Add(const Reading& reading, bool live) {
    reading.AddTo(lists_[live ? 0 : 1]);
  }

  std::string Describe(StatsFormat format, bool on_growth = false) const {
    const bool json = format == StatsFormat::kJson;
    Output out;
    if (json) {
      out << "{\"kind\":\"table-stats\",\"version\":1,"
          << (on_growth ? "\"on_growth\":true," : "") << "\"tables\":[";
    }
    const char* separator = "";
    bool has_unnamed = false;
    for (int i = 0; i < 2; ++i) {
      for (const Record* sum = lists_[i]; sum != nullptr; sum = sum->next) {
        out << separator;
        (json ? TableAsJson : TableAsText)(out, *sum, i == 0);
        has_unnamed |= !HasName(*sum);
        separator = json ? "," : "\n";
      }
    }
    if (json) out << "]}\n";
    if (has_unnamed && !json) {
      out << "\nTo name a table, give it the traits Named<\"name\", Traits>, "
             "or give its traits a static Name().\n";
    }
    if (out.text.empty()) {
      out << "no table has statistics; they need a debug build or "
             "-DTICKWELL_STATS=1\n";
    }
    return out.text;
  }

 private:
  Record* lists_[2] = {};  // Live, then destroyed.
};

}  // namespace stats_internal

// Makes this program's or library's tables of TableMode::kOnRequest count, each
// from its next allocation on. It cannot be undone.
inline void EnableTableStats() {
  __atomic_store_n(&stats_internal::Switch<>::by_program, true,
                   __ATOMIC_RELAXED);
}

// Tables of one name are summed: the live apart from the destroyed, and the
// sick apart from the healthy.
inline std::string DumpTableStats(StatsFormat format = StatsFormat::kText) {
  using stats_internal::Record;
  stats_internal::Sums sums;
  stats_internal::ForEachRegistry([&](const stats_internal::Registry& module,
                                      bool is_whole) {
    for (const Record* at = module.live; at != nullptr; at = at->next) {
      sums.Add(stats_internal::Reading(*at, is_whole), true);
    }
    for (const Record* at = module.destroyed; at != nullptr; at = at->next) {
      sums.Add(stats_internal::Reading(*at, is_whole), false);
    }
  });
  return sums.Describe(format);
}

}  // namespace tickwell
