// Opens records, and dumps them to standard error when TICKWELL_STATS asks:
// at exit for any value but 0, on each growth too if it holds "growth", and as
// JSON if it holds "json".

#pragma once

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tickwell/stats/dump.h"

namespace tickwell::stats_internal {

struct Request {
  bool at_exit;
  bool on_growth;
  StatsFormat format;
};

inline Request ReadRequest() {
  const char* value = std::getenv("TICKWELL_STATS");
  if (value == nullptr) value = "";
  return {*value != '\0' && std::strcmp(value, "0") != 0,
          strcasestr(value, "growth") != nullptr,
          strcasestr(value, "json") ? StatsFormat::kJson : StatsFormat::kText};
}

inline const Request& TheRequest() {
  static const Request request = ReadRequest();
  return request;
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

inline void DumpGrowth(const Record& record) {
  PrintDump([&record] {
    Sums sums;
    sums.Add(record, true);
    return sums.Describe(TheRequest().format);
  });
}

// Every module has this handler. The last to run makes the one dump.
[[gnu::visibility("hidden")]] inline void DumpAtExit() {
  bool is_last = true;
  ForEachRegistry([&is_last](Registry& module) {
    if (&module == &OwnRegistry()) module.awaits_exit = false;
    if (module.awaits_exit) is_last = false;
  });
  if (is_last) PrintDump([] { return DumpTableStats(TheRequest().format); });
}

// Returns null if memory is short; the table then goes uncounted.
[[gnu::visibility("hidden")]] inline Record* OpenRecord(const char* name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(
      &once, +[] {
        if (!TheRequest().at_exit || std::atexit(DumpAtExit) != 0) return;
        OwnRegistry().Lock();
        OwnRegistry().awaits_exit = true;
        OwnRegistry().Unlock();
      });
  auto* record = static_cast<Record*>(std::calloc(1, sizeof(Record)));
  if (record == nullptr) return nullptr;
  record->name = name;
  record->stats.tables = 1;
  OwnRegistry().Enter(record);
  return record;
}

}  // namespace tickwell::stats_internal
