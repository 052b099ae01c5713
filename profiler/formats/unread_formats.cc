#include "profiler/formats/unread_formats.h"

#include <fmt/core.h>

#include <algorithm>

#include "profiler/model/profile.h"

namespace tickwell {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view name;
  std::string_view advice;
  std::string_view further_on;  // Also among the first bytes.
};

constexpr std::string_view kUnpack = "unpack it first";
constexpr std::string_view kUsePprof = "convert it with `pprof -proto`";
constexpr std::string_view kUsePerfScript = "read the output of `perf script`";
constexpr std::string_view kUseProfile =
    "give the profile that it was made from";
constexpr std::string_view kUseGoDefault =
    "ask for it without debug=1 or debug=2";

constexpr Signature kSignatures[] = {
    {"# To display the perf.data", "the output of `perf report`",
     kUsePerfScript},
    {"#", "the output of `perf report`", kUsePerfScript, "\n# Samples: "},
    {"SIMPLEPERF", "a simpleperf report"},
    {"DTiJ", "a jitdump file"},
    {"FLR\0"sv, "a Java Flight Recorder file",
     "convert it to collapsed stacks with async-profiler's `jfrconv`"},
    {"JAVA PROFILE ", "a Java hprof file"},
    {"Nettrace", "a .NET trace",
     "convert it with `dotnet-trace convert --format speedscope`"},
    {"\xDC\xDFJSLB", "a Firefox profile in the JSLB container",
     "download it from the Firefox Profiler as JSON"},
    {"# callgrind format", "a Callgrind profile"},
    {"version: 1", "a Callgrind profile", "", "\ncreator: "},
    {"desc: ", "a Massif profile", "", "\ntime_unit: "},
    {"desc: ", "a Cachegrind profile", "", "\nevents: "},
    {"gmon\1", "a gprof file"},
    {"\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"sv, "a gperftools CPU profile",
     kUsePprof},
    {"heap profile: ", "a heap profile in pprof's old text format", kUsePprof},
    {"heap_v2/", "a jemalloc heap profile",
     "convert it with `jeprof --collapsed`"},
    {"goroutine profile: ", "a Go profile as text", kUseGoDefault},
    {"--- mutex:", "a Go profile as text", kUseGoDefault},
    {"--- contention:", "a Go profile as text", kUseGoDefault},
    {"go 1.", "a Go execution trace", "", " trace\0"sv},
    {"v ", "a heaptrack recording",
     "convert it with `heaptrack_print --print-flamegraph`", "\nX "},
    {"memray\0"sv, "a Memray recording"},
    {"MOJ\3", "an Austin recording", "convert it with `mojo2austin`"},
    {"\xFB\xA9\3", "a cProfile file", "it has no stacks"},
    {"\xFB)\3", "a cProfile file", "it has no stacks"},
    {"v8-version,", "a V8 log from --prof", "record with --cpu-prof instead"},
    {"Attaching ", "the output of bpftrace",
     "convert it with stackcollapse-bpftrace.pl", "\n@"},
    {"{", "a V8 heap snapshot", "record with --heap-prof instead",
     "\"node_fields\""},
    {"{", "a pyinstrument report", "save it with `--renderer speedscope`",
     "\"root_frame\""},
    {"{", "an OpenTelemetry profile", "", "\"resourceProfiles\""},
    {"\177ELF", "a program, library or core dump"},
    {"PK\3\4", "a zip archive", kUnpack},
    {"\x28\xB5\x2F\xFD", "a zstd file", kUnpack},
    {"\xFD"
     "7zXZ",
     "an xz file", kUnpack},
    {"BZh", "a bzip2 file", kUnpack, "1AY&SY"},
    {"\x04\x22\x4D\x18", "an LZ4 file", kUnpack},
    {"", "a tar archive", kUnpack, "\0ustar"sv},
    {"<", "an HTML page", kUseProfile, "<html"},
    {"<", "an SVG picture", kUseProfile, "<svg"},
};

// Protobuf with field 1 over and over. In pprof, that field is a sample type.
bool IsPerfettoTrace(std::string_view bytes) {
  for (size_t packet = 0; packet <= kMaxWeightTypes; ++packet) {
    if (!bytes.starts_with('\n')) return false;
    size_t size = 0;
    size_t at = 1;
    for (bool has_more = true; has_more; ++at) {
      if (at >= std::min<size_t>(bytes.size(), 6)) return false;
      size |= static_cast<size_t>(bytes[at] & 0x7f) << 7 * (at - 1);
      has_more = (bytes[at] & 0x80) != 0;
    }
    if (at + size > bytes.size() || bytes.starts_with("\n\n\n")) return false;
    bytes.remove_prefix(at + size);
  }
  return true;
}

std::string Sentence(const Signature& format) {
  return fmt::format("this is {}, which tickwell does not read{}{}",
                     format.name, format.advice.empty() ? "" : "; ",
                     format.advice);
}

}  // namespace

std::optional<std::string> DescribeUnreadFormat(std::string_view bytes) {
  const std::string_view first = bytes.substr(0, 1024);
  for (const Signature& format : kSignatures) {
    if (first.starts_with(format.start) &&
        first.find(format.further_on) != std::string_view::npos) {
      return Sentence(format);
    }
  }
  if (!IsPerfettoTrace(bytes)) return std::nullopt;
  return Sentence({.name = "a Perfetto trace",
                   .advice = "convert it with `traceconv json`"});
}

}  // namespace tickwell
