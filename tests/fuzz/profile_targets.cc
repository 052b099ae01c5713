// The readers of profiles, and of what a user types to reshape one. What a
// reader accepts must be sound, and safe to report and to write.

#include <cstring>

#include "profiler/analysis/transform_url.h"
#include "profiler/formats/gzip.h"
#include "profiler/formats/load.h"
#include "profiler/formats/save.h"
#include "profiler/model/tw_format.h"
#include "profiler/report/report.h"
#include "profiler/symbolize/jit_frames.h"
#include "profiler/viewer/flame_svg.h"
#include "tests/fuzz/targets.h"
#include "tests/profiler/formats/inputs.h"
#include "tests/profiler/model/example_profiles.h"

namespace tickwell::fuzz {
namespace {

using testing::FindFault;

const Profile& Rich() {
  static const Profile profile = testing::RichProfile();
  return profile;
}

void WriteAndReadBack(Profile& profile, Format format) {
  // cpuprofile spells out up to four million ticks, which is too slow here.
  for (Thread& thread : profile.threads) {
    for (uint32_t& ticks : thread.samples.ticks) {
      if (format == Format::kCpuprofile) ticks %= 64;
    }
  }
  const Result<std::string> bytes = EncodeProfile(profile, format);
  if (!bytes) return;
  const Result<Profile> again = DecodeProfile(*bytes, "our own output");
  if (again) {
    RequireNo(FindFault(*again));
  } else if (format == Format::kTw) {
    RequireNo(again.error().message);
  }
}

// `choice` picks one use, so that each run stays quick.
void UseProfile(Profile& profile, size_t choice) {
  constexpr size_t kFormats = static_cast<size_t>(Format::kFirefox) + 1;
  choice %= kFormats + 3;
  if (choice < kFormats) {
    return WriteAndReadBack(profile, static_cast<Format>(choice));
  }
  if (choice == kFormats) {
    FlameGraphSvg(profile, "title");
    return;
  }
  const ReportOptions options = {
      .tree = true, .invert = choice % 2 == 0, .lines = true};
  if (const Result<Report> report = MakeReport(options, profile)) {
    ReportText(*report, options);
    ReportJson(*report, options);
  }
}

bool RunProfile(std::string_view input) {
  Result<Profile> profile = DecodeProfile(std::string(input), "input");
  if (!profile) {
    if (!profile.error().message.starts_with("input:")) {
      RequireNo("the file is not named in: " + profile.error().message);
    }
    return false;
  }
  RequireNo(FindFault(*profile));
  UseProfile(*profile, input.size());
  return true;
}

// Without this, hardly any mutation would get past the checksums.
std::string WithTrueChecksums(std::string bytes) {
  tw::ChunkHeader header = {};
  for (size_t at = 0; at + sizeof(header) <= bytes.size();) {
    const std::string_view rest = std::string_view(bytes).substr(at);
    if (rest.starts_with(tw::kMagic)) {
      at += tw::kPartHeaderBytes;
      continue;
    }
    std::memcpy(&header, rest.data(), sizeof(header));
    header.payload_checksum =
        tw::Checksum(rest.substr(sizeof(header), header.payload_bytes));
    header.header_checksum = tw::Checksum(header);
    std::memcpy(&bytes[at], &header, sizeof(header));
    at += sizeof(header) + header.payload_bytes;
  }
  return bytes;
}

bool RunTw(std::string_view input) {
  const std::string repaired = WithTrueChecksums(std::string(input));
  if (repaired != input) RunProfile(input);
  return RunProfile(repaired);
}

Seeds Written(Format format, std::vector<std::string_view> others = {}) {
  Seeds seeds(others.begin(), others.end());
  const std::string bytes = EncodeProfile(Rich(), format).value();
  seeds.push_back(IsGzipped(bytes) ? Gunzip(bytes).value() : bytes);
  return seeds;
}

Seeds TwSeeds() {
  const std::string part = Written(Format::kTw).front();
  return {part, part + part};
}

Seeds PprofSeeds() {
  const std::string plain = Written(Format::kPprof).front();
  return {plain, Gzip(plain).value()};
}

// The first byte picks a flag, and the rest is its operand.
bool RunTransformFlag(std::string_view input) {
  if (input.empty()) return false;
  const std::span<const TransformSyntax> flags = AllTransformSyntax();
  const ViewOptions view = {
      .transforms = {{flags[static_cast<uint8_t>(input[0]) % flags.size()].kind,
                      std::string(input.substr(1))}}};
  Profile profile = Rich();
  if (!ApplyView(view, profile)) return false;
  RequireNo(FindFault(profile));
  return true;
}

Seeds TransformFlagSeeds() {
  Seeds seeds;
  const std::span<const TransformSyntax> flags = AllTransformSyntax();
  for (size_t flag = 0; flag < flags.size(); ++flag) {
    const std::string name =
        flags[flag].operand == Operand::kResource
            ? std::string(Rich().strings[Rich().resources[ResourceId{1}].name])
            : std::string("main (app.lua:1)");
    seeds.push_back(static_cast<char>(flag) + name);
  }
  return seeds;
}

bool RunTransformUrl(std::string_view input) {
  Profile profile = Rich();
  const auto transforms = ParseTransformUrl(input, profile);
  if (!transforms) return false;
  const auto again = ParseTransformUrl(TransformUrl(*transforms), profile);
  if (!again || *again != *transforms) RequireNo("the URL does not read back");
  for (const Transform& transform : *transforms) {
    Breadcrumb(profile, transform);
    ApplyTransform(transform, profile);
  }
  RequireNo(FindFault(profile));
  return true;
}

Seeds TransformUrlSeeds() {
  Profile profile = Rich();
  std::vector<Transform> all;
  Seeds seeds;
  for (const TransformSyntax& syntax : AllTransformSyntax()) {
    Transform& transform = all.emplace_back(Transform{.kind = syntax.kind});
    if (syntax.operand == Operand::kPath) {
      transform.path = {FunctionId{0}, FunctionId{1}, FunctionId{2}};
    } else if (syntax.operand == Operand::kResource) {
      transform.resource = ResourceId{1};
      transform.function = CollapsedFunction(transform.resource, profile);
    }
    seeds.push_back(TransformUrl({&transform, 1}));
  }
  seeds.push_back(TransformUrl(all));
  return seeds;
}

bool RunTransform(std::string_view input) {
  const bool is_url = RunTransformUrl(input);
  return RunTransformFlag(input) || is_url;
}

Seeds TransformSeeds() {
  Seeds seeds = TransformFlagSeeds();
  for (const std::string& url : TransformUrlSeeds()) seeds.push_back(url);
  return seeds;
}

constexpr uint64_t kCodeStart = 0x1000;

bool ApplyToSamples(JitLog log) {
  Profile profile = {.weight_types = {{"cpu", "nanoseconds"}},
                     .threads = {{.pid = 1}}};
  profile.recording.start_monotonic_ns = 1;
  for (int64_t step = 0; step < 8; ++step) {
    const uint64_t address = kCodeStart + step * 0x30;
    const FrameId frame =
        profile.frames.Intern({.function = profile.InternNativeFunction(
                                   fmt::format("{:#x}", address), ""),
                               .category = Category::kJit,
                               .address = address});
    profile.threads[0].samples.Append(
        {.stack = profile.stacks.Intern(StackId::kEmpty, frame),
         .time_ns = step * 10},
        1);
  }
  const bool is_whole = log.damage.first().empty();
  ApplyJitLog(std::move(log), 1, profile);
  RequireNo(FindFault(profile));
  return is_whole;
}

template <typename... Numbers>
std::string Packed(Numbers... numbers) {
  return (
      std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) +
      ...);
}

std::string DumpRecord(uint32_t type, uint64_t time, const std::string& body) {
  return Packed(type, static_cast<uint32_t>(16 + body.size()), time) + body;
}

Seeds JitDumpSeeds() {
  const std::string lines = Packed(kCodeStart, 2UL, kCodeStart + 64, 3U, 0U) +
                            "a.js" + '\0' + Packed(kCodeStart + 96, 4U, 0U) +
                            "\xff" + '\0';
  const std::string records =
      DumpRecord(2, 1, lines) +
      DumpRecord(0, 2,
                 Packed(1U, 1U, kCodeStart, kCodeStart, 0x80UL, 7UL) +
                     "JS:*f /a.js:2:1" + '\0') +
      DumpRecord(
          1, 30,
          Packed(1U, 1U, 0UL, kCodeStart, kCodeStart + 0x100, 0x80UL, 7UL));
  Seeds seeds;
  for (const uint32_t padding : {0U, 0xDEADBEEFU}) {
    seeds.push_back(Packed(0x4A695444U, 1U, 40U, 62U, padding, 1U, 0UL, 0UL) +
                    records);
  }
  return seeds;
}

Seeds PerfMapSeeds() {
  return {
      "1000 40 JS:*parse /srv/app.js:12:15\n"
      "0x1040 20 Builtin:ArrayPrototypePush\r\n"
      "1060 60 LazyCompile:~get size file:///a%20b.mjs:1:2\n"
      "10c0 30 RegExp:a+b\n"
      "10f0 30 py::run:/srv/a.py\n"};
}

}  // namespace

std::vector<Target> ProfileTargets() {
  using namespace testing;
  return {
      {"tw", TwSeeds, RunTw},
      {"pprof", PprofSeeds, RunProfile},
      {"firefox",
       [] {
         return Written(Format::kFirefox, {kSamplyInput, kSharedFirefoxInput});
       },
       RunProfile},
      {"cpuprofile",
       [] {
         return Written(Format::kCpuprofile,
                        {kCpuprofileInput, kOldCpuprofileInput,
                         kHeapprofileInput, kTraceEventsInput});
       },
       RunProfile},
      {"speedscope",
       [] { return Written(Format::kSpeedscope, {kEventedInput}); },
       RunProfile},
      {"perf_script", [] { return Seeds{std::string(kPerfScriptInput)}; },
       RunProfile},
      {"folded",
       [] {
         return Written(Format::kFolded, {"a;b_[j] 1.5\r\n", "a;[lock] 1 2\n",
                                          "<module> (a.py:9);a.py:f:2 3\n"});
       },
       RunProfile},
      {"jitdump", JitDumpSeeds,
       [](std::string_view in) { return ApplyToSamples(ReadJitDump(in, "")); }},
      {"perf_map", PerfMapSeeds,
       [](std::string_view in) { return ApplyToSamples(ReadPerfMap(in, "")); }},
      {"transform", TransformSeeds, RunTransform},
  };
}

}  // namespace tickwell::fuzz
