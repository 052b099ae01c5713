#include "profiler/viewer/table_page.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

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
  if (const auto modulo = hash.Find("modulo")) modulo->Number();
  if (const auto problems = hash.Find("problems")) {
    problems->ForEach([](Json problem) { problem.String(); });
  }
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

bool Holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The length of the JSON object that `text` starts with, or all of `text`.
size_t ObjectLength(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string) {
      at += text[at] == '\\';
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return text.size();
}

// Another tool may have put the tables before the kind.
size_t LastOpenBrace(std::string_view text) {
  size_t depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == '}') ++depth;
    if (text[at] == '{' && depth-- == 0) return at;
  }
  return std::string_view::npos;
}

// Dumps go to standard error, among whatever else a program prints there.
std::vector<std::string_view> FindDumps(std::string_view text) {
  constexpr std::string_view kKind = R"("table-stats")";
  std::vector<std::string_view> dumps;
  for (size_t at = 0; (at = text.find(kKind)) != std::string_view::npos;) {
    const std::string_view before = text.substr(0, at);
    const size_t key_end = before.find_last_not_of(": \t\r\n") + 1;
    const bool is_kind = before.substr(0, key_end).ends_with(R"("kind")");
    const size_t start =
        is_kind ? LastOpenBrace(before) : std::string_view::npos;
    if (start != std::string_view::npos) {
      dumps.push_back(text.substr(start, ObjectLength(text.substr(start))));
      text.remove_prefix(start + dumps.back().size());
    } else {
      text.remove_prefix(at + kKind.size());
    }
  }
  return dumps;
}

bool IsTextDump(std::string_view text) {
  return Holds(text, "\n  stuck hash bits ") && Holds(text, "table \"");
}
bool IsEmptyDump(std::string_view text) {
  return text.find_first_not_of(" \t\r\n") == std::string_view::npos ||
         Holds(text, "no table has statistics; ");
}
bool IsRanking(std::string_view text) {
  const std::string_view start = text.substr(0, 256);
  return Holds(start, R"("kind")") && Holds(start, R"("hash-ranking")");
}

}  // namespace

bool LooksLikeTableReport(std::string_view bytes) {
  if (Holds(bytes.substr(0, 256), {"\0", 1})) return false;
  bytes = WithoutByteOrderMark(bytes);
  return IsRanking(bytes) || !FindDumps(bytes).empty() || IsTextDump(bytes) ||
         IsEmptyDump(bytes);
}

Result<std::string> TableReportPage(std::string_view text,
                                    std::string_view name) {
  text = WithoutByteOrderMark(text);
  const std::vector<std::string_view> documents =
      IsRanking(text) ? std::vector{text} : FindDumps(text);
  if (documents.empty() && IsTextDump(text)) {
    return Fail(
        "{}: these table statistics are text, and a page needs JSON; run "
        "the program with TICKWELL_STATS=json, or dump with TW_STATS_JSON",
        name);
  }
  if (documents.empty()) {
    return Fail(
        "{}: empty, with neither a profile nor a table; table statistics need "
        "a build without NDEBUG or with -DTICKWELL_STATS=1, run with "
        "TICKWELL_STATS=json",
        name);
  }
  std::string joined;
  size_t line = 1;
  const char* counted = text.data();
  for (const std::string_view document : documents) {
    line += std::count(counted, document.data(), '\n');
    counted = document.data();
    TW_RETURN_IF_ERROR(DecodeJson(
        std::string(document),
        line == 1 ? std::string(name)
                  : fmt::format("{}: the dump at line {}", name, line),
        RequireReport));
    joined.append(joined.empty() ? "" : ",").append(document);
  }
  if (IsRanking(text)) return Payload(joined).ToPage();
  return Payload(R"({"kind":"table-stats","dumps":[)" + joined + "]}").ToPage();
}

}  // namespace tickwell
