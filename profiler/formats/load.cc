#include "profiler/formats/load.h"

#include <algorithm>
#include <new>
#include <utility>

#include "profiler/base/files.h"
#include "profiler/formats/chrome_trace_reader.h"
#include "profiler/formats/cpuprofile_reader.h"
#include "profiler/formats/firefox_reader.h"
#include "profiler/formats/folded_reader.h"
#include "profiler/formats/gzip.h"
#include "profiler/formats/heapprofile_reader.h"
#include "profiler/formats/json.h"
#include "profiler/formats/original_places.h"
#include "profiler/formats/perf_script_reader.h"
#include "profiler/formats/pprof_reader.h"
#include "profiler/formats/sample_types.h"
#include "profiler/formats/speedscope_reader.h"
#include "profiler/formats/unread_formats.h"
#include "profiler/model/merge.h"
#include "profiler/model/sum_samples.h"
#include "profiler/model/tw_reader.h"

namespace tickwell {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsBinary(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 256);
  return std::any_of(start.begin(), start.end(),
                     [](unsigned char byte) { return byte < '\t'; });
}

// A folded stack may start with a brace or a bracket too, as PHP's "{main}" and
// our "[no stack]" do.
bool IsJson(std::string_view text) {
  const auto take = [&](char wanted) {
    text.remove_prefix(
        std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with(wanted)) return false;
    text.remove_prefix(1);
    return true;
  };
  take('[');
  return take('{') && (take('"') || take('}') || text.empty());
}

Profile ReadV8Profile(Json root) {
  if (root.is_array()) return ReadChromeTrace(root);
  if (const auto events = root.Find("traceEvents"))
    return ReadChromeTrace(*events);
  // The inspector's reply, as it comes.
  root = root.Find("result").value_or(root);
  root = root.Find("profile").value_or(root);
  if (IsHeapprofile(root)) return ReadHeapprofile(root);
  if (root.Find("nodes") || root.Find("head")) return ReadCpuprofile(root);
  root.Reject("this JSON is not a profile in any format that tickwell reads");
}

Profile ReadJsonProfile(Json root) {
  if (!root.is_array() && !root.Find("traceEvents")) {
    if (root.Find("profiles")) return ReadSpeedscope(root);
    if (root.Find("meta")) return ReadFirefox(root);
  }
  return ApplySourceMaps(ReadV8Profile(root));
}

Result<Profile> DecodeByContent(std::string bytes, std::string_view name) {
  if (LooksLikeTw(bytes)) return DecodeTw(bytes, name);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return Fail("{}: this is UTF-16 text; save it as UTF-8", name);
  }
  if (IsBinary(bytes)) {
    if (bytes.starts_with("PERFILE2")) {
      return Fail(
          "{}: this is perf's own file; read the output of `perf script`",
          name);
    }
    if (LooksLikePprof(bytes)) return DecodePprof(bytes, name);
    return Fail("{}: offset 0: not a profile in any format that tickwell reads",
                name);
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  if (StartsWithFoldedStack(bytes)) return DecodeFolded(bytes, name);
  if (IsJson(bytes)) {
    return DecodeJson(std::move(bytes), name, ReadJsonProfile);
  }
  if (LooksLikePerfScript(bytes)) return DecodePerfScript(bytes, name);
  return DecodeFolded(bytes, name);
}

Result<Profile> DecodeWithItsDefault(std::string bytes, std::string_view name,
                                     const LoadOptions& options) {
  // Twice, for a pprof file that was gzipped again.
  for (int layer = 0; layer < 2 && IsGzipped(bytes); ++layer) {
    Result<std::string> unpacked = Gunzip(bytes);
    if (!unpacked) return Fail("{}: {}", name, unpacked.error().message);
    bytes = std::move(*unpacked);
  }
  const std::optional<std::string> unread = DescribeUnreadFormat(bytes);
  Result<Profile> profile = DecodeByContent(std::move(bytes), name);
  if (!profile && unread) return Fail("{}: {}", name, *unread);
  TW_RETURN_IF_ERROR(profile);
  for (Thread& thread : profile->threads) {
    thread.samples.weights.resize(profile->weight_types.size());
  }
  if (options.sample_type.empty()) return profile;
  const Status chosen = ChooseSampleType(options.sample_type, *profile);
  if (!chosen) return Fail("{}: {}", name, chosen.error().message);
  return profile;
}

Result<Profile> WithUsefulDefault(Result<Profile> profile,
                                  const LoadOptions& options) {
  if (profile && options.sample_type.empty()) AvoidEmptySampleType(*profile);
  return profile;
}

std::string_view NameOf(const std::string& path) {
  return path == "-" ? "standard input" : std::string_view(path);
}

size_t CountRows(const Profile& profile) {
  constexpr size_t kRowsPerThread = 16;  // What an empty one weighs.
  size_t rows = 0;
  for (const Thread& thread : profile.threads) {
    rows += kRowsPerThread + thread.samples.size() + thread.markers.size();
  }
  return rows;
}

bool HasTimeline(const Thread& thread) {
  return !thread.samples.times_ns.empty() || !thread.markers.empty();
}

// Sums the samples whenever their number has doubled, so that time stays
// linear.
class BoundedMerger {
 public:
  explicit BoundedMerger(Timeline timeline)
      : timeline_(timeline), is_summing_(timeline == Timeline::kDropped) {}

  Status Add(Profile profile) {
    rows_ += CountRows(profile);
    has_timeline_ |= std::ranges::any_of(profile.threads, HasTimeline);
    TW_RETURN_IF_ERROR(merger_.Add(std::move(profile)));
    is_summing_ |=
        timeline_ == Timeline::kKeptIfSmall && rows_ > kMaxMergedTimelineRows;
    if (!is_summing_ || rows_ <= rows_to_sum_at_) return {};
    Profile summed = std::exchange(merger_, {}).Finish();
    SumSamples(summed);
    rows_ = CountRows(summed);
    rows_to_sum_at_ = std::max(rows_to_sum_at_, 2 * rows_);
    return merger_.Add(std::move(summed));
  }

  Profile Finish() && {
    Profile merged = std::move(merger_).Finish();
    if (!is_summing_) {
      JoinContinuedThreads(merged);
      return merged;
    }
    SumSamples(merged);
    if (has_timeline_ && timeline_ != Timeline::kDropped) {
      merged.recording.warnings.push_back(fmt::format(
          "the merged files have over {} samples, so their times and markers "
          "are left out; --keep-timeline keeps them",
          kMaxMergedTimelineRows));
    }
    return merged;
  }

 private:
  ProfileMerger merger_;
  Timeline timeline_;
  bool is_summing_;
  bool has_timeline_ = false;
  size_t rows_ = 0;
  size_t rows_to_sum_at_ = 1 << 16;
};

Result<Profile> LoadWithItsDefault(const std::string& path,
                                   const LoadOptions& options) try {
  Result<std::string> bytes = ReadFile(path);
  TW_RETURN_IF_ERROR(bytes);
  return DecodeWithItsDefault(std::move(*bytes), NameOf(path), options);
} catch (const std::bad_alloc&) {
  return Fail("{}: out of memory while reading it", NameOf(path));
}

}  // namespace

Result<Profile> LoadProfile(const std::string& path,
                            const LoadOptions& options) {
  return WithUsefulDefault(LoadWithItsDefault(path, options), options);
}

Result<Profile> LoadProfiles(std::span<const std::string> paths,
                             const LoadOptions& options,
                             const std::function<void(size_t)>& before_file) {
  if (paths.empty()) return Fail("no profile was given");
  if (paths.size() == 1) return LoadProfile(paths.front(), options);
  std::string_view name;
  try {
    BoundedMerger merger(options.timeline);
    for (const std::string& path : paths) {
      name = NameOf(path);
      if (before_file) before_file(&path - paths.data());
      Result<Profile> profile = LoadWithItsDefault(path, options);
      TW_RETURN_IF_ERROR(profile);
      if (const Status added = merger.Add(std::move(*profile)); !added) {
        return Fail("{}: {}", name, added.error().message);
      }
    }
    return WithUsefulDefault(std::move(merger).Finish(), options);
  } catch (const std::bad_alloc&) {
    return Fail("{}: out of memory while merging it", name);
  }
}

Result<Profile> DecodeProfile(std::string bytes, std::string_view name,
                              const LoadOptions& options) {
  return WithUsefulDefault(
      DecodeWithItsDefault(std::move(bytes), name, options), options);
}

}  // namespace tickwell
