// Opens records, and dumps them to standard error when TICKWELL_STATS asks.

#pragma once

#include <pthread.h>
#include <time.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tickwell/stats/dump.h"

namespace tickwell::stats_internal {

inline uint64_t NowNs() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec * 1000000000 + now.tv_nsec);
}

inline StatsFormat RequestedFormat() {
  return TheRequest().as_json ? StatsFormat::kJson : StatsFormat::kText;
}

// A dump is an aside, so running out of memory must not disturb the host.
template <typename Describe>
void PrintDump(Describe describe) noexcept {
#ifdef __cpp_exceptions
  try {
    std::fputs(describe().c_str(), stderr);
  } catch (const std::bad_alloc&) {
    std::fputs("tickwell: no memory for table statistics\n", stderr);
  }
#else
  std::fputs(describe().c_str(), stderr);
#endif
}

inline void ReportGrowth(const Record& record, bool table_asks) {
  if (!table_asks && !TheRequest().on_growth) return;
  PrintDump([&record] {
    Sums sums;
    sums.Add(Reading(record), true);
    return sums.Describe(RequestedFormat(), true);
  });
}

// Every module has this handler. The last to run makes the one dump.
[[gnu::visibility("hidden")]] inline void DumpAtExit() {
  bool is_last = true;
  ForEachRegistry([&is_last](Registry& module, bool is_current) {
    if (&module == &OwnRegistry()) module.awaits_exit = false;
    // A module of release 0.1 could not show this one's tables.
    if (module.awaits_exit && is_current) is_last = false;
  });
  if (is_last) PrintDump([] { return DumpTableStats(RequestedFormat()); });
}

// Returns null if memory is short; the table then goes uncounted. `name` is
// copied, because its library may be unloaded.
[[gnu::visibility("hidden")]] inline Record* OpenRecord(
    const char* name, Scheme scheme = kGroups) {
  // Nothing waits for the first caller, which a fork may have left behind.
  static bool has_begun = false;
  if (!__atomic_exchange_n(&has_begun, true, __ATOMIC_RELAXED) &&
      TheRequest().at_exit && std::atexit(DumpAtExit) == 0) {
    OwnRegistry().Lock();
    OwnRegistry().awaits_exit = true;
    OwnRegistry().Unlock();
  }
  const size_t name_bytes = std::strlen(name) + 1;
  auto* record =
      static_cast<Record*>(std::calloc(1, sizeof(Record) + name_bytes));
  if (record == nullptr) return nullptr;
  record->name = static_cast<char*>(std::memcpy(record + 1, name, name_bytes));
  record->more.scheme = scheme;
  record->stats.tables = 1;
  OwnRegistry().Enter(record);
  return record;
}

inline void CloseRecord(Record* record) { record->registry->Retire(record); }

}  // namespace tickwell::stats_internal
