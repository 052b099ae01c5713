// One table's statistics as text and as JSON. docs/hash-table-statistics.md
// explains both.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tickwell/stats/internal/ideal.h"
#include "tickwell/stats/internal/output.h"
#include "tickwell/stats/internal/record.h"
#include "tickwell/stats/verdict.h"

namespace tickwell::stats_internal {

inline LookupStats AllMisses(const TableStats& stats) {
  LookupStats misses = stats.misses;
  AddCounters(&misses, &stats.insertions, sizeof misses);
  return misses;
}

inline bool HasName(const Record& sum) {
  return std::strncmp(sum.name, "unnamed: ", 9) != 0;
}

inline Cause CauseOf(const Record& sum) {
  return sum.fault != kHealthy ? sum.fault : Diagnose(sum.stats, sum.more);
}

// A hit also makes the one comparison that succeeds. Without tags, each entry
// passed is compared.
inline Decimal Comparisons(Scheme scheme, const Cost& cost, bool are_hits) {
  return {(scheme == kGroups ? cost.wrong_comparisons : cost.groups_passed) +
          (are_hits ? cost.count : 0)};
}
inline Decimal ProbeLength(const Cost& cost) {
  return {cost.groups_passed + cost.count};
}

inline void LookupsAsText(Output& out, Scheme scheme,
                          const LookupStats& lookups, bool are_hits) {
  if (lookups.count == 0) return;
  const Cost measured = MeasuredCost(lookups);
  const Cost ideal = IdealCost(scheme, lookups, are_hits);
  const auto share = [&out](double of_measured, double of_ideal) {
    out << Decimal{100 * of_measured, 2} << "% (" << Decimal{100 * of_ideal, 2}
        << "%)";
  };
  out << "  " << lookups.count << (are_hits ? " hits" : " misses")
      << ", with an ideal hash's figures in brackets\n    probe length "
      << ProbeLength(measured) << " (" << ProbeLength(ideal)
      << "), key comparisons " << Comparisons(scheme, measured, are_hits)
      << " (" << Comparisons(scheme, ideal, are_hits) << ")\n    collisions";
  const char* const buckets[] = {"  <5: ", "  <25: ", "  25+: "};
  for (size_t i = 0; i < 3; ++i) {
    out << buckets[i] << lookups.by_collisions[i] << " = ";
    share(measured.by_collisions[i], ideal.by_collisions[i]);
  }
  for (size_t i = 0; i < LookupStats::kLengths; ++i) {
    if (lookups.by_length[i] == 0) continue;
    out << "\n    length " << i + 1
        << (i + 1 == LookupStats::kLengths ? "+: " : ": ")
        << lookups.by_length[i] << " = ";
    share(measured.by_length[i], ideal.by_length[i]);
  }
  out << "\n";
}

inline void TableAsText(Output& out, const Record& sum, bool live) {
  const TableStats& stats = sum.stats;
  const Scheme scheme = sum.more.scheme;
  out << "table " << Quoted{sum.name} << " (" << stats.tables
      << (live ? " live): " : " destroyed): ") << kCauseWords[CauseOf(sum)].text
      << "\n  size " << stats.size << ", capacity " << stats.capacity
      << ", load " << Decimal{Ratio(stats.size, stats.capacity)};
  if (scheme == kGroups) {
    out << ", deleted " << stats.deleted << ", bytes " << stats.bytes;
  } else {
    out << ", " << kSchemeNames[scheme];
  }
  out << "\n  growths " << stats.growths << ", other rebuilds "
      << stats.other_rebuilds;
  if (scheme == kGroups) {
    out << ", taking " << Decimal{Ratio(stats.rebuild_nanoseconds, 1000000)}
        << " ms";
  }
  out << "\n  stuck hash bits "
      << static_cast<uint64_t>(__builtin_popcountll(stats.stuck_bits())) << " ("
      << Hex{stats.stuck_bits()} << ")\n";
  LookupsAsText(out, scheme, stats.hits, true);
  LookupsAsText(out, scheme, AllMisses(stats), false);
}

// Two arrays: the counts, and what an ideal hash would make of as many lookups.
inline void CountsAsJson(Output& out, const char* name, const uint64_t* counts,
                         const double* ideal_shares, size_t size,
                         uint64_t total) {
  out << ",\"" << name << "\":[";
  for (size_t i = 0; i < size; ++i) out << (i ? "," : "") << counts[i];
  out << "],\"ideal_" << name << "\":[";
  for (size_t i = 0; i < size; ++i) {
    out << (i ? "," : "")
        << Decimal{ideal_shares[i] * static_cast<double>(total), 1};
  }
  out << "]";
}

inline void LookupsAsJson(Output& out, Scheme scheme,
                          const LookupStats& lookups, bool are_hits) {
  const Cost measured = MeasuredCost(lookups);
  const Cost ideal = IdealCost(scheme, lookups, are_hits);
  out << "{\"count\":" << lookups.count
      << ",\"mean_probe_length\":" << ProbeLength(measured)
      << ",\"ideal_mean_probe_length\":" << ProbeLength(ideal)
      << ",\"comparisons\":" << Comparisons(scheme, measured, are_hits)
      << ",\"ideal_comparisons\":" << Comparisons(scheme, ideal, are_hits);
  CountsAsJson(out, "collisions", lookups.by_collisions, ideal.by_collisions, 3,
               lookups.count);
  CountsAsJson(out, "probe_lengths", lookups.by_length, ideal.by_length,
               LookupStats::kLengths, lookups.count);
  out << "}";
}

inline void GrowthAsJson(Output& out, const Record& sum) {
  const char* separator = "";
  for (size_t i = 0; i < TableStats::kSteps; ++i) {
    const GrowthStats& step = sum.stats.growth[i];
    if (step.count == 0) continue;
    const uint64_t capacity = sum.more.scheme == kGroups
                                  ? uint64_t{15} << i
                                  : sum.more.capacity_after[i] / step.count;
    out << separator << "{\"count\":" << step.count
        << ",\"size\":" << step.size / step.count
        << ",\"capacity\":" << capacity << ",\"load_before\":"
        << Decimal{Ratio(step.size, step.capacity_before)} << ",\"load_after\":"
        << Decimal{Ratio(step.size, capacity * step.count)}
        << ",\"ns\":" << step.nanoseconds << "}";
    separator = ",";
  }
}

inline void TableAsJson(Output& out, const Record& sum, bool live) {
  const TableStats& stats = sum.stats;
  const Scheme scheme = sum.more.scheme;
  const Cause cause = CauseOf(sum);
  out << "{\"name\":" << Quoted{sum.name}
      << ",\"named\":" << (HasName(sum) ? "true" : "false")
      << ",\"scheme\":" << Quoted{kSchemeNames[scheme]}
      << ",\"live\":" << (live ? "true" : "false")
      << ",\"tables\":" << stats.tables << ",\"size\":" << stats.size
      << ",\"capacity\":" << stats.capacity
      << ",\"load\":" << Decimal{Ratio(stats.size, stats.capacity)}
      << ",\"deleted\":" << stats.deleted << ",\"bytes\":" << stats.bytes
      << ",\"growths\":" << stats.growths
      << ",\"other_rebuilds\":" << stats.other_rebuilds
      << ",\"rebuild_ns\":" << stats.rebuild_nanoseconds << ",\"stuck_bits\":"
      << static_cast<uint64_t>(__builtin_popcountll(stats.stuck_bits()))
      << ",\"stuck_mask\":\"" << Hex{stats.stuck_bits()}
      << "\",\"verdict\":{\"healthy\":"
      << (cause <= kTooFewKeys ? "true" : "false")
      << ",\"cause\":" << Quoted{kCauseWords[cause].name}
      << ",\"text\":" << Quoted{kCauseWords[cause].text} << "},\"hits\":";
  LookupsAsJson(out, scheme, stats.hits, true);
  out << ",\"misses\":";
  LookupsAsJson(out, scheme, AllMisses(stats), false);
  out << ",\"growth\":[";
  GrowthAsJson(out, sum);
  out << "]}";
}

}  // namespace tickwell::stats_internal
