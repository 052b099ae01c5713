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

// A hit also makes the one comparison that succeeds.
inline Decimal Comparisons(const Cost& cost, bool are_hits) {
  return {cost.wrong_comparisons + (are_hits ? cost.count : 0)};
}
inline Decimal ProbeLength(const Cost& cost) {
  return {cost.groups_passed + cost.count};
}

inline void LookupsAsText(Output& out, const LookupStats& lookups,
                          bool are_hits) {
  if (lookups.count == 0) return;
  const Cost measured = MeasuredCost(lookups);
  const Cost ideal = IdealCost(lookups, are_hits);
  const auto share = [&out](double of_measured, double of_ideal) {
    out << Decimal{100 * of_measured, 2} << "% (" << Decimal{100 * of_ideal, 2}
        << "%)";
  };
  out << "  " << lookups.count << (are_hits ? " hits" : " misses")
      << ", with an ideal hash's figures in brackets\n    probe length "
      << ProbeLength(measured) << " (" << ProbeLength(ideal)
      << "), key comparisons " << Comparisons(measured, are_hits) << " ("
      << Comparisons(ideal, are_hits) << ")\n    collisions";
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

inline void TableAsText(Output& out, const char* name, bool live,
                        const TableStats& stats) {
  out << "table " << Quoted{name} << " (" << stats.tables
      << (live ? " live): " : " destroyed): ") << Judge(stats).text
      << "\n  size " << stats.size << ", capacity " << stats.capacity
      << ", load " << Decimal{Ratio(stats.size, stats.capacity)} << ", deleted "
      << stats.deleted << ", bytes " << stats.bytes << "\n  growths "
      << stats.growths << ", other rebuilds " << stats.other_rebuilds
      << ", taking " << Decimal{Ratio(stats.rebuild_nanoseconds, 1000000)}
      << " ms\n  stuck hash bits "
      << static_cast<uint64_t>(__builtin_popcountll(stats.stuck_bits())) << " ("
      << Hex{stats.stuck_bits()} << ")\n";
  LookupsAsText(out, stats.hits, true);
  LookupsAsText(out, AllMisses(stats), false);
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

inline void LookupsAsJson(Output& out, const LookupStats& lookups,
                          bool are_hits) {
  const Cost measured = MeasuredCost(lookups);
  const Cost ideal = IdealCost(lookups, are_hits);
  out << "{\"count\":" << lookups.count
      << ",\"mean_probe_length\":" << ProbeLength(measured)
      << ",\"ideal_mean_probe_length\":" << ProbeLength(ideal)
      << ",\"comparisons\":" << Comparisons(measured, are_hits)
      << ",\"ideal_comparisons\":" << Comparisons(ideal, are_hits);
  CountsAsJson(out, "collisions", lookups.by_collisions, ideal.by_collisions, 3,
               lookups.count);
  CountsAsJson(out, "probe_lengths", lookups.by_length, ideal.by_length,
               LookupStats::kLengths, lookups.count);
  out << "}";
}

inline void GrowthAsJson(Output& out, const TableStats& stats) {
  const char* separator = "";
  for (size_t i = 0; i < TableStats::kSteps; ++i) {
    const GrowthStats& step = stats.growth[i];
    if (step.count == 0) continue;
    const uint64_t capacity = uint64_t{15} << i;
    out << separator << "{\"count\":" << step.count
        << ",\"size\":" << step.size / step.count
        << ",\"capacity\":" << capacity << ",\"load_before\":"
        << Decimal{Ratio(step.size, step.capacity_before)} << ",\"load_after\":"
        << Decimal{Ratio(step.size, capacity * step.count)}
        << ",\"ns\":" << step.nanoseconds << "}";
    separator = ",";
  }
}

inline void TableAsJson(Output& out, const char* name, bool live,
                        const TableStats& stats) {
  const TableVerdict verdict = Judge(stats);
  out << "{\"name\":" << Quoted{name}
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
      << "\",\"verdict\":{\"healthy\":" << (verdict.healthy ? "true" : "false")
      << ",\"cause\":" << Quoted{verdict.cause}
      << ",\"text\":" << Quoted{verdict.text} << "},\"hits\":";
  LookupsAsJson(out, stats.hits, true);
  out << ",\"misses\":";
  LookupsAsJson(out, AllMisses(stats), false);
  out << ",\"growth\":[";
  GrowthAsJson(out, stats);
  out << "]}";
}

}  // namespace tickwell::stats_internal
