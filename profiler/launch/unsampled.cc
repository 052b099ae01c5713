#include "profiler/launch/unsampled.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "profiler/model/rate_warnings.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/tree/count_texts.h"

namespace tickwell {
namespace {

constexpr size_t kMostGapsShown = 40;
// A smaller part of the whole is kept in the file, but reports leave it out.
constexpr double kNotableGapShare = 0.01;

constexpr char kUsePerf[] =
    "it is sampled from outside only if it runs for more than a moment, with "
    "perf allowed, for CPU or wall time, and without --engine timer";

struct Explanation {
  const char* cause;
  const char* remedy;
};

Explanation Explain(Unsampled reason) {
  switch (reason) {
    case Unsampled::kStatic:
      return {"it is statically linked", kUsePerf};
    case Unsampled::kPrivileged:
      return {"it is setuid or otherwise privileged",
              "run tickwell as its owner"};
    case Unsampled::kEnvironment:
      return {"it was started without the sampler's environment variables",
              "pass on LD_PRELOAD and TICKWELL_RECORD_COLLECTOR"};
    case Unsampled::kPreloadUnreadable:
    case Unsampled::kNoLibrary:
      return {"it could not load Tickwell's libraries",
              "put the package where its user can read it, inside its root"};
    case Unsampled::kNoAnswer:
      return {"it did not reach tickwell's socket",
              "if it has a network namespace, set TMPDIR to a short path that "
              "it shares"};
    case Unsampled::kOtherLibc:
      return {"it uses another C library than glibc", kUsePerf};
    case Unsampled::kThreadSanitizer:
      return {"it is built with ThreadSanitizer",
              "profile a build without that"};
    case Unsampled::kMemorySanitizer:
      return {"it is built with MemorySanitizer",
              "profile a build without that"};
    case Unsampled::kCallFilter:
      return {
          "it is under a seccomp filter that forbids the sampler's system "
          "calls",
          "turn its sandbox off while you profile"};
    case Unsampled::kGo:
      return {"it is a Go program", kUsePerf};
    case Unsampled::kNoTicks:
      return {"it takes or blocks the sampler's signal",
              "choose another with --signal"};
    case Unsampled::kUnreadable:
      return {"tickwell may not read it",
              "run tickwell as its user, or with CAP_SYS_PTRACE"};
    default:
      return {
          "it ended before the sampler had started in it, or before the cause "
          "could be seen",
          "only a process that runs for longer can be looked into"};
  }
}

std::optional<uint64_t> AuxiliaryValue(std::string_view auxv, uint64_t type) {
  for (Elf64_auxv_t entry; auxv.size() >= sizeof(entry);
       auxv.remove_prefix(sizeof(entry))) {
    std::memcpy(&entry, auxv.data(), sizeof(entry));
    if (entry.a_type == type) return entry.a_un.a_val;
  }
  return std::nullopt;
}

std::string VariableIn(const std::string& environment, std::string_view name) {
  const std::string all = '\0' + environment;
  const size_t start = all.find('\0' + std::string(name) + '=');
  return start != std::string::npos ? all.c_str() + start + name.size() + 2
                                    : "";
}

// Counters of one name add up when profiles are merged.
void AddGapCounter(Recording& recording, Counter counter) {
  const auto same =
      std::ranges::find(recording.counters, counter.name, &Counter::name);
  if (same == recording.counters.end())
    return recording.counters.push_back(std::move(counter));
  same->value += counter.value;
  same->is_loss |= counter.is_loss;
}

}  // namespace

std::optional<Unsampled> ReasonIn(preload::HostState state) {
  using preload::HostState;
  if (state == HostState::kThreadSanitizer) return Unsampled::kThreadSanitizer;
  if (state == HostState::kMemorySanitizer) return Unsampled::kMemorySanitizer;
  if (state == HostState::kOtherLibc) return Unsampled::kOtherLibc;
  if (state == HostState::kGo) return Unsampled::kGo;
  if (state == HostState::kNoLibrary) return Unsampled::kNoLibrary;
  if (state == HostState::kCallFilter) return Unsampled::kCallFilter;
  return std::nullopt;
}

Unsampled InspectUnsampled(pid_t pid, bool has_had_time) {
  const std::string auxv = ReadProcessFile(pid, "auxv");
  const std::string environment = ReadProcessFile(pid, "environ");
  const std::string maps = ReadProcessFile(pid, "maps");
  const std::string status = ReadProcessFile(pid, "status");
  for (const char* key : {"Uid", "Gid"}) {
    const std::vector<uint64_t> ids = StatusNumbers(status, key);
    if (auxv.empty() && ids.size() > 1 && ids[0] != ids[1])
      return Unsampled::kPrivileged;
  }
  // It may have ended meanwhile, or be in the middle of an exec.
  const std::optional<uint64_t> loader = AuxiliaryValue(auxv, AT_BASE);
  if (!loader || maps.empty() || ReadProcessFile(pid, "cmdline").empty()) {
    return Unsampled::kUnknown;
  }
  const bool has_preload =
      maps.find(preload::kLibraryName) != std::string::npos;
  if (*loader == 0 && !has_preload && maps.find("/ld-") == std::string::npos) {
    return Unsampled::kStatic;
  }
  if (AuxiliaryValue(auxv, AT_SECURE) == 1U) return Unsampled::kPrivileged;
  if (!has_had_time) return Unsampled::kUnknown;
  const std::string collector =
      VariableIn(environment, preload::kCollectorVariable);
  if (collector.starts_with(preload::kMutedMark)) return Unsampled::kCallFilter;
  if (collector.empty() ||
      VariableIn(environment, "LD_PRELOAD").find(preload::kLibraryName) ==
          std::string::npos) {
    return Unsampled::kEnvironment;
  }
  return has_preload ? Unsampled::kNoAnswer : Unsampled::kPreloadUnreadable;
}

void ApplyAccount(const CpuAccount& account, Recording& recording) {
  const bool counts_time = recording.period_ns != 0;
  const int64_t gap_ns =
      std::max<int64_t>(0, account.total_ns - account.sampled_ns);
  if (counts_time) {
    recording.cpu_time_ns = account.total_ns;
    std::erase_if(recording.counters, [](const Counter& counter) {
      return counter.name == "unsampled_cpu_ns";
    });
    Counts counts;
    counts[Count::kUnsampledCpuNs] = gap_ns;
    for (Counter& counter : DescribeCounts(counts))
      recording.counters.push_back(std::move(counter));
  }

  std::vector<const CpuAccount::Gaps::value_type*> largest;
  largest.reserve(account.gaps.size());
  for (const auto& row : account.gaps) largest.push_back(&row);
  std::ranges::stable_sort(largest, std::greater(),
                           [](auto* row) { return row->second; });
  largest.resize(std::min(largest.size(), kMostGapsShown));

  const auto is_notable = [&](int64_t ns) {
    return ns >= kNotableGapShare * account.total_ns;
  };
  int64_t rest_ns = gap_ns;
  for (const auto* row : largest) {
    const auto& [name, reason] = row->first;
    const int64_t cpu_ns = std::max<int64_t>(0, row->second);
    rest_ns -= cpu_ns;
    if (reason) {
      const auto [cause, remedy] = Explain(*reason);
      if (reason != Unsampled::kUnknown || is_notable(cpu_ns)) {
        recording.warnings.push_back(fmt::format(
            "{} was not sampled, because {}; {}", name, cause, remedy));
      }
    }
    if (!counts_time || cpu_ns == 0) continue;
    AddGapCounter(
        recording,
        {fmt::format("{}{}_ns",
                     reason ? kProcessNotSampledPrefix : "unsampled_in_", name),
         fmt::format(
             reason
                 ? fmt::runtime("the part of that in {}, which was not sampled")
                 : fmt::runtime("the part of that in {}"),
             name),
         static_cast<uint64_t>(cpu_ns),
         reason.has_value() || is_notable(cpu_ns)});
  }
  if (counts_time && rest_ns > 0) {
    AddGapCounter(
        recording,
        {"unsampled_elsewhere_ns",
         "the part of that which the kernel did not tie to one of these "
         "processes",
         static_cast<uint64_t>(rest_ns), is_notable(rest_ns)});
  }
  UpdateRateWarnings(recording);
}

}  // namespace tickwell
