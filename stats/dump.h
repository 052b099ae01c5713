// Dumps the statistics of every table in the process, libtickwell's included.
//
// Threads: any, while the tables are in use. Not signal-safe.

#pragma once

#include <cstdlib>
#include <string>

#include "tickwell/stats/internal/describe.h"
#include "tickwell/stats/internal/registry.h"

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

  void Add(const Record& record, bool live) {
    if (Record* sum = FindOrAdd(lists_[live ? 0 : 1], record.name)) {
      record.AddTo(sum->stats);
    }
  }

  std::string Describe(StatsFormat format) const {
    const bool json = format == StatsFormat::kJson;
    Output out;
    if (json) out << "{\"kind\":\"table-stats\",\"version\":1,\"tables\":[";
    const char* separator = "";
    for (int i = 0; i < 2; ++i) {
      for (const Record* sum = lists_[i]; sum != nullptr; sum = sum->next) {
        out << separator;
        (json ? TableAsJson : TableAsText)(out, sum->name, i == 0, sum->stats);
        separator = json ? "," : "\n";
      }
    }
    if (json) out << "]}\n";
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

// Tables of one name are summed, the live ones apart from the destroyed.
inline std::string DumpTableStats(StatsFormat format = StatsFormat::kText) {
  using stats_internal::Record;
  stats_internal::Sums sums;
  stats_internal::ForEachRegistry([&](const stats_internal::Registry& module) {
    for (const Record* at = module.live; at != nullptr; at = at->next) {
      sums.Add(*at, true);
    }
    for (const Record* at = module.destroyed; at != nullptr; at = at->next) {
      sums.Add(*at, false);
    }
  });
  return sums.Describe(format);
}

}  // namespace tickwell
