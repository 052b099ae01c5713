// The readers of key files, table statistics and crash reports.

#include <algorithm>

#include "profiler/crash/named_report.h"
#include "profiler/formats/source_map.h"
#include "profiler/hashlab/keys.h"
#include "profiler/hashlab/ranking.h"
#include "profiler/symbolize/address_listing.h"
#include "profiler/viewer/table_page.h"
#include "tests/fuzz/targets.h"
#include "tickwell/hashtable/flat_set.h"
#include "tickwell/stats/dump.h"

namespace tickwell::fuzz {
namespace {

Seeds KeySeeds() {
  return {"\uFEFF1\r\n-2\r\n\r\n0x30\r\n", "alpha\nbeta\n",
          "run (a.lua:3)\nstep\tb.lua\t12\n"};
}

bool RunKeys(std::string_view input) {
  const bool has_numbers = hashlab::ReadIntKeys(input, "keys").has_value();
  const bool has_entries = hashlab::ReadCodeEntries(input, "keys").has_value();
  const auto keys = hashlab::ReadTextKeys(input, "keys");
  if (!keys) return false;
  for (const std::string_view key : *keys) {
    if (key.data() < input.data() || key.end() > input.end()) {
      RequireNo("a key lies outside the file");
    }
  }
  return has_numbers || has_entries;
}

Seeds TableReportSeeds() {
  FlatSet<int, DefaultTraits<int>, std::allocator<int>, TableMode::kStats> set;
  for (int key = 0; key < 40; ++key) set.insert(key);
  const auto ranking =
      hashlab::RankHashes("a\nb\nc\n", "keys", {.hashes = {"tickwell"}});
  return {DumpTableStats(StatsFormat::kJson),
          hashlab::RankingAsJson(ranking.value())};
}

bool RunTableReport(std::string_view input) {
  return LooksLikeTableReport(input) && TableReportPage(input, "input");
}

Seeds CrashSeeds() {
  return {
      "Thread 1:\r\n"
      "[log] #0 0x00007f0000000400 BINARY+0x400\r\n"
      "#1 0x00007f0000000410 BINARY+0x410 (build id abcd)\n"
      "#2 run (a.lua:3)\n"};
}

bool RunCrashReport(std::string_view input) {
  // A report names files to open, and these must be the test's own.
  std::string report(input);
  std::replace(report.begin(), report.end(), '/', '_');
  constexpr std::string_view kPlaceholder = "BINARY";
  for (size_t at = report.rfind(kPlaceholder); at != std::string::npos;
       at = std::string_view(report).substr(0, at).rfind(kPlaceholder)) {
    report.replace(at, kPlaceholder.size(), ProbeLibrary());
  }
  const auto check_line = [](std::string_view line) {
    if (line.find_first_of("\n\r\x1b") != std::string_view::npos) {
      RequireNo("a control character reached the terminal");
    }
  };
  const bool is_address = ParseAddress(input).has_value();
  return crash::NameFrames(report, {}, check_line) > 0 || is_address;
}

Seeds SourceMapSeeds() {
  return {R"({"version":3,"sourceRoot":"s","sources":["a.ts"],"names":["run"],)"
          R"("mappings":"AAAA,SAASA,gBACT;;A,EAAC"})"};
}

bool RunSourceMap(std::string_view input) {
  const std::optional<SourceMap> map = SourceMap::Parse(input, "/");
  if (!map) return false;
  for (const SourceMap::Segment& segment : map->segments) {
    if (map->OfLine(segment.line, segment.column).empty() ||
        (segment.source != SourceMap::kNone &&
         segment.source >= map->sources.size()) ||
        (segment.name != SourceMap::kNone && segment.name >= map->names.size()))
      RequireNo("a segment leads nowhere");
  }
  return true;
}

}  // namespace

std::vector<Target> TextTargets() {
  return {{"hash_keys", KeySeeds, RunKeys},
          {"table_report", TableReportSeeds, RunTableReport},
          {"source_map", SourceMapSeeds, RunSourceMap},
          {"crash_report", CrashSeeds, RunCrashReport}};
}

}  // namespace tickwell::fuzz
