#include <memory>

#include "profiler/formats/format_names.h"
#include "profiler/record/guest.h"
#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/api/profile.h"
#include "runtime/api/saving.h"

namespace tickwell::api {
namespace {

OrRefusal<SaveWindow> SaverFor(const tw_profile_options& options) {
  if (options.path == nullptr || !HasWindows(options)) return SaveWindow();
  const OrRefusal<const tw_format*> format =
      ChooseFormat(nullptr, options.path);
  TW_RETURN_IF_ERROR(format);
  if (*format == tw_format_tw() && !HasGzipExtension(options.path))
    return SaveWindow();
  return [chosen = *format](const Profile& window, const std::string& file) {
    return SaveAs(window, *chosen, file);
  };
}

Profile RecordedSoFar(const tw_profile& profile) {
  Recorder& recorder = Recorder::Get();
  Run& run = *profile.run;
  return recorder.IsRunning(run) ? recorder.Snapshot(run) : run.result;
}

Outcome AsIoOutcome(const Status& status) {
  if (status) return {};
  return Refuse(TW_IO_ERROR, "{}", status.error().message);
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
    OrRefusal<SaveWindow> save = SaverFor(*given);
    TW_RETURN_IF_ERROR(save);
    auto started = std::make_unique<tw_profile>();
    const OrRefusal<std::shared_ptr<Run>> run =
        Recorder::Get().Start(*given, std::move(*save));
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
    const OrRefusal<const tw_format*> chosen = ChooseFormat(format, path);
    TW_RETURN_IF_ERROR(chosen);
    return AsIoOutcome(SaveAs(RecordedSoFar(*profile), **chosen, path));
  });
}

tw_status tw_profile_save_as(tw_profile* profile, const tw_format* format,
                             const char* path) {
  return Guard(__func__, [&]() -> Outcome {
    if (profile == nullptr || format == nullptr || path == nullptr)
      return NullArgument();
    return AsIoOutcome(SaveAs(RecordedSoFar(*profile), *format, path));
  });
}

tw_status tw_profile_write(tw_profile* profile, const tw_format* format,
                           tw_status (*write)(void* user, const void* bytes,
                                              size_t size),
                           void* user) {
  std::string bytes;
  tw_status status = Guard(__func__, [&]() -> Outcome {
    if (profile == nullptr || format == nullptr || write == nullptr)
      return NullArgument();
    Result<std::string> encoded = Encode(RecordedSoFar(*profile), *format);
    if (!encoded) return Refuse(TW_IO_ERROR, "{}", encoded.error().message);
    bytes = std::move(*encoded);
    return {};
  });
  if (status != TW_OK) return status;
  // The callback is the host's code, so it runs outside the guard.
  const int saved_errno = errno;
  status = write(user, bytes.data(), bytes.size());
  if (status != TW_OK) SetLastError(status, __func__, "the callback failed");
  const LibraryScope scope;
  std::string().swap(bytes);
  errno = saved_errno;
  return status;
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
  return SetLastError(TW_UNAVAILABLE, __func__, "the recorder did not answer");
}
