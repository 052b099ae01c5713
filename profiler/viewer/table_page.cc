#include "profiler/viewer/table_page.h"

#include <initializer_list>

#include "profiler/formats/json.h"
#include "profiler/viewer/payload.h"

namespace tickwell {
namespace {

using Keys = std::initializer_list<std::string_view>;

void RequireNumbers(Json object, Keys keys) {
  for (const std::string_view key : keys) object[key].Number();
}

void RequireStrings(Json object, Keys keys) {
  for (const std::string_view key : keys) object[key].String();
}

void RequireLookups(Json lookups) {
  RequireNumbers(lookups,
                 {"count", "mean_probe_length", "ideal_mean_probe_length",
                  "comparisons", "ideal_comparisons"});
  for (const char* key : {"collisions", "ideal_collisions", "probe_lengths",
                          "ideal_probe_lengths"}) {
    lookups[key].ForEach([](Json count) { count.Number(); });
  }
}

void RequireTable(Json table) {
  RequireStrings(table, {"name", "stuck_mask"});
  RequireStrings(table["verdict"], {"cause", "text"});
  RequireNumbers(table,
                 {"tables", "size", "capacity", "load", "deleted", "bytes",
                  "growths", "other_rebuilds", "rebuild_ns", "stuck_bits"});
  RequireLookups(table["hits"]);
  RequireLookups(table["misses"]);
  table["growth"].ForEach([](Json step) {
    RequireNumbers(step, {"size", "capacity", "load_before", "load_after"});
  });
}

void RequireHash(Json hash) {
  RequireStrings(hash, {"name", "verdict"});
  RequireNumbers(hash, {"bits", "collisions", "expected_collisions", "low_bits",
                        "high_bits", "hash_ns", "lookup_ns"});
  RequireNumbers(hash["avalanche"], {"mean_bias", "worst_bias", "noise"});
  hash["probes"].ForEach([](Json lengths) {
    RequireNumbers(lengths, {"load", "hit", "miss", "ideal_hit", "ideal_miss"});
  });
}

// Rejects here, with its place, what the page would fail on. The result is
// unused; DecodeJson wants a reader of profiles.
Profile RequireReport(Json root) {
  if (root["version"].Integer() != 1) {
    root["version"].Reject("this version of tickwell reads only version 1");
  }
  const std::string_view kind = root["kind"].String();
  if (kind == "table-stats") {
    root["tables"].ForEach(RequireTable);
  } else if (kind == "hash-ranking") {
    RequireStrings(root, {"source", "key_type"});
    RequireNumbers(root, {"keys", "duplicates"});
    root["hashes"].ForEach(RequireHash);
  } else {
    root["kind"].Reject(R"(expected "table-stats" or "hash-ranking")");
  }
  return {};
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\uFEFF") ? 3 : 0);
}

}  // namespace

bool LooksLikeTableReport(std::string_view bytes) {
  const std::string_view start = WithoutByteOrderMark(bytes).substr(0, 256);
  const auto has = [&](std::string_view text) {
    return start.find(text) != std::string_view::npos;
  };
  return has(R"("kind")") &&
         (has(R"("table-stats")") || has(R"("hash-ranking")"));
}

Result<std::string> TableReportPage(std::string_view json,
                                    std::string_view name) {
  json = WithoutByteOrderMark(json);
  TW_RETURN_IF_ERROR(DecodeJson(std::string(json), name, RequireReport));
  return Payload(json).ToPage();
}

}  // namespace tickwell
