#define TW_STATS_IMPLEMENTATION
#include "tickwell/stats.h"

#include <memory>

#include "runtime/api/boundary.h"
#include "tickwell/hashtable/internal/c_events.h"
#include "tickwell/stats/dump.h"
#include "tickwell/stats/internal/distinct.h"
#include "tickwell/stats/internal/triggers.h"

struct tw_stats {
  tickwell::stats_internal::Record* record = nullptr;
  uint64_t rebuild_start_ns = 0;
  tickwell::stats_internal::DistinctCounter hashes;
};

namespace {

namespace counting = tickwell::stats_internal;

static_assert(int{TWI_SCHEME_GROUPS} == counting::kGroups &&
              int{TW_STATS_CHAINED} == counting::kChained &&
              int{TW_STATS_LINEAR} == counting::kLinear &&
              int{TW_STATS_QUADRATIC} == counting::kQuadratic);
static_assert(int{TWI_HIT} == counting::kHit &&
              int{TWI_MISS} == counting::kMiss &&
              int{TWI_INSERTION} == counting::kInsertion);

void CountRebuild(counting::Record& record, size_t capacity, size_t bytes,
                  uint64_t elapsed_ns) {
  if (!record.CountRebuild(capacity, bytes, elapsed_ns)) return;
  tickwell::api::Guard("tw_stats_resize", [&]() -> tickwell::api::Outcome {
    counting::ReportGrowth(record, false);
    return {};
  });
}

// A runtime's table may be too small for a band of sizes to stand for one load.
void SetExactSize(counting::Record& record, size_t size) {
  if (size == record.stats.size) return;
  counting::Write(record.stats.size, size);
  if (size > record.more.peak_size)
    counting::Write(record.more.peak_size, size);
  record.StartBand();
}

}  // namespace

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

void tw_stats_enable(void) { tickwell::EnableTableStats(); }

tw_stats* tw_stats_open(const char* name, int scheme) {
  using namespace tickwell;
  tw_stats* opened = nullptr;
  api::Guard(__func__, [&]() -> api::Outcome {
    if (name == nullptr) return api::NullArgument();
    if (scheme < TWI_SCHEME_GROUPS || scheme > TW_STATS_QUADRATIC) {
      return api::Invalid(
          "the scheme is not TW_STATS_CHAINED, TW_STATS_LINEAR or "
          "TW_STATS_QUADRATIC");
    }
    auto stats = std::make_unique<tw_stats>();
    stats->record =
        counting::OpenRecord(name, static_cast<counting::Scheme>(scheme));
    if (stats->record == nullptr) throw std::bad_alloc();
    opened = stats.release();
    return {};
  });
  return opened;
}

void tw_stats_close(tw_stats* stats) {
  if (stats == nullptr) return;
  tickwell::api::Guard(__func__, [&]() -> tickwell::api::Outcome {
    counting::CloseRecord(stats->record);
    delete stats;
    return {};
  });
}

void tw_stats_lookup(tw_stats* stats, int found, size_t passed) {
  if (stats == nullptr) return;
  stats->record->CountLookup(found != 0 ? counting::kHit : counting::kMiss,
                             passed, 0);
}

void tw_stats_insert(tw_stats* stats, uint64_t hash, size_t passed) {
  if (stats == nullptr) return;
  counting::Record& record = *stats->record;
  record.CountLookup(counting::kInsertion, passed, 0);
  record.CountHash(hash);
  stats->hashes.Add(hash);
  counting::Write(record.more.distinct_hashes, stats->hashes.Count());
  SetExactSize(record, record.stats.size + 1);
}

void tw_stats_resize(tw_stats* stats, size_t size, size_t capacity) {
  if (stats == nullptr) return;
  counting::Record& record = *stats->record;
  SetExactSize(record, size);
  if (capacity != record.stats.capacity) CountRebuild(record, capacity, 0, 0);
}

void tw_stats_table_event(tw_stats* stats, int event, uint64_t a, uint64_t b) {
  if (stats == nullptr) return;
  counting::Record& record = *stats->record;
  switch (event) {
    case TWI_HIT:
    case TWI_MISS:
    case TWI_INSERTION:
      return record.CountLookup(static_cast<counting::Outcome>(event), a, b);
    case TWI_INSERTED:
      return record.CountInsertion(a, b != 0, record.stats.size + 1);
    case TWI_ERASED:
      return record.CountErasure(b != 0, record.stats.size - 1);
    case TWI_CLEARED:
      return record.CountClearing();
    case TWI_REBUILDING:
      stats->rebuild_start_ns = counting::NowNs();
      return record.SetSize(a);
    case TWI_REBUILT:
      // Giving up the last block is not announced, and takes no time.
      return CountRebuild(
          record, a, b,
          a == 0 ? 0 : counting::NowNs() - stats->rebuild_start_ns);
    default:  // An event of a later header.
      return;
  }
}
