#include "tickwell/stats.h"

#include "runtime/api/boundary.h"
#include "tickwell/stats/dump.h"

tw_status tw_stats_dump(int format,
                        void (*write)(void* user, const char* text,
                                      size_t size),
                        void* user) {
  using namespace tickwell;
  return api::Guard(__func__, [&]() -> api::Outcome {
    if (write == nullptr) return api::NullArgument();
    if (format != TW_STATS_TEXT && format != TW_STATS_JSON) {
      return api::Invalid("the format is not TW_STATS_TEXT or TW_STATS_JSON");
    }
    const std::string dump = DumpTableStats(
        format == TW_STATS_JSON ? StatsFormat::kJson : StatsFormat::kText);
    write(user, dump.c_str(), dump.size());
    return {};
  });
}
