#include <memory>
#include <mutex>
#include <optional>

#include "profiler/base/files.h"
#include "profiler/base/quiet_writes.h"
#include "profiler/formats/firefox_writer.h"
#include "profiler/formats/folded_writer.h"
#include "profiler/formats/format_names.h"
#include "profiler/formats/gzip.h"
#include "profiler/formats/pprof_writer.h"
#include "profiler/model/tw_writer.h"
#include "profiler/record/guest.h"
#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/api/call_trees.h"

struct tw_profile {
  std::shared_ptr<tickwell::Run> run;
  std::mutex trees_mutex;
  std::optional<tickwell::api::CallTrees> trees;
};

namespace tickwell::api {
namespace {

using Encoder = Result<std::string> (*)(const Profile&);

// Null for the formats that only the command writes.
Encoder EncoderOf(std::optional<Format> format) {
  if (format == Format::kFolded) return EncodeFolded;
  if (format == Format::kPprof) return EncodePprof;
  if (format == Format::kFirefox) return EncodeFirefox;
  if (format != Format::kTw) return nullptr;
  return [](const Profile& profile) -> Result<std::string> {
    return EncodeTw(profile);
  };
}

Format FormatOfFile(std::string_view path) {
  const std::optional<Format> format = FormatByExtension(path);
  return EncoderOf(format) != nullptr ? *format : Format::kTw;
}

Status SaveAs(const Profile& profile, Encoder encode, const std::string& path) {
  Result<std::string> bytes = encode(profile);
  if (bytes && HasGzipExtension(path) && !IsGzipped(*bytes)) {
    bytes = Gzip(*bytes);
  }
  TW_RETURN_IF_ERROR(bytes);
  const QuietWrites quiet;
  return WriteFile(path, *bytes);
}

SaveWindow SaverFor(const char* path) {
  if (path == nullptr) return {};
  const Format format = FormatOfFile(path);
  if (format == Format::kTw && !HasGzipExtension(path)) return {};
  return [format](const Profile& window, const std::string& file) {
    return SaveAs(window, EncoderOf(format), file);
  };
}

Outcome AsIoOutcome(const Status& status) {
  if (status) return {};
  return Refuse(TW_IO_ERROR, "{}", status.error().message);
}

OrRefusal<const CallTrees*> TreesOf(tw_profile* profile, const void* out) {
  if (profile == nullptr || out == nullptr) return NullArgument();
  if (Recorder::Get().IsRunning(*profile->run)) {
    return Refuse(TW_CONFLICT, "the profile is running; use a snapshot");
  }
  const std::lock_guard lock(profile->trees_mutex);
  if (!profile->trees) profile->trees.emplace(profile->run->result);
  return &*profile->trees;
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

tw_status tw_profile_start(const tw_profile_options* options,
                           tw_profile** profile) {
  return Guard(__func__, [&]() -> Outcome {
    if (profile == nullptr) return NullArgument();
    const OrRefusal<tw_profile_options> given = ReadSized(options);
    TW_RETURN_IF_ERROR(given);
    auto started = std::make_unique<tw_profile>();
    const OrRefusal<std::shared_ptr<Run>> run =
        Recorder::Get().Start(*given, SaverFor(given->path));
    TW_RETURN_IF_ERROR(run);
    started->run = *run;
    *profile = started.release();
    return {};
  });
}

tw_status tw_profile_stop(tw_profile* profile) {
  return Guard(__func__, [&]() -> Outcome {
    if (profile == nullptr) return NullArgument();
    Recorder::Get().Stop(*profile->run);
    return AsIoOutcome(profile->run->file_status);
  });
}

tw_status tw_profile_snapshot(tw_profile* profile, tw_profile** snapshot) {
  return Guard(__func__, [&]() -> Outcome {
    if (profile == nullptr || snapshot == nullptr) return NullArgument();
    auto copy = std::make_unique<tw_profile>();
    copy->run = std::make_shared<Run>();
    copy->run->result = Recorder::Get().Snapshot(*profile->run);
    *snapshot = copy.release();
    return {};
  });
}

tw_status tw_profile_save(tw_profile* profile, const char* path,
                          const char* format) {
  return Guard(__func__, [&]() -> Outcome {
    if (profile == nullptr || path == nullptr) return NullArgument();
    const Encoder chosen = EncoderOf(format != nullptr ? FormatByName(format)
                                                       : FormatOfFile(path));
    if (chosen == nullptr) {
      return Refuse(TW_INVALID_ARGUMENT,
                    "unknown format \"{}\"; use tw, folded, pprof or firefox",
                    format);
    }
    Recorder& recorder = Recorder::Get();
    Run& run = *profile->run;
    return AsIoOutcome(recorder.IsRunning(run)
                           ? SaveAs(recorder.Snapshot(run), chosen, path)
                           : SaveAs(run.result, chosen, path));
  });
}

void tw_profile_free(tw_profile* profile) {
  if (profile == nullptr) return;
  Guard(__func__, [&] {
    const std::unique_ptr<tw_profile> owner(profile);
    Recorder::Get().Stop(*profile->run);
    return Outcome();
  });
}

tw_status tw_drain(void) {
  return Guard(__func__, [] {
    Recorder::Get().Drain();
    return Outcome();
  });
}

tw_status tw_collector_pause(void) {
  return Guard(__func__, [] {
    Recorder::Get().Pause();
    return Outcome();
  });
}

tw_status tw_collector_resume(void) {
  return Guard(__func__, [] { return Recorder::Get().Resume(); });
}

tw_status tw_flush(uint32_t timeout_ms) {
  Recorder* recorder = Recorder::GetIfUsed();
  const int64_t timeout_ns = timeout_ms * kMillisecondNs;
  const int64_t deadline_ns = NowNs() + timeout_ns;
  const bool are_own_complete =
      recorder == nullptr || recorder->CompleteFiles(timeout_ns);
  if (recorder != nullptr) recorder->CatchUpForRecord(deadline_ns - NowNs());
  if (guest::AwaitFlush(deadline_ns - NowNs()) && are_own_complete)
    return TW_OK;
  return SetLastError(TW_UNAVAILABLE, __func__, "the collector did not answer");
}

tw_status tw_profile_trees(tw_profile* profile, const tw_thread_tree** first) {
  return Guard(__func__, [&] {
    return TreesOf(profile, first).map([&](const CallTrees* trees) {
      *first = trees->first_tree();
    });
  });
}

tw_status tw_profile_counters(tw_profile* profile, const tw_counter** first) {
  return Guard(__func__, [&] {
    return TreesOf(profile, first).map([&](const CallTrees* trees) {
      *first = trees->first_counter();
    });
  });
}
