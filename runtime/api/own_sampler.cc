// Ticks from a sampler of the runtime's own.

#include <unistd.h>

#include <algorithm>

#include "profiler/record/capture/sampler.h"
#include "profiler/record/lifecycle.h"
#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/include/watch_protocol.h"

namespace tickwell::api {
namespace {

constexpr size_t kMaxHandedFrames = 1 << 20;

bool IsValidWeight(uint64_t weight_ns) {
  return weight_ns != 0 && weight_ns <= kMaxTickWeightNs;
}

std::vector<TickFrame> ReadHandedFrames(VmId vm, const tw_tick& tick) {
  std::vector<TickFrame> frames;
  frames.reserve(tick.frame_count);
  unwind::SafeReader reader;
  for (const tw_tick_frame& frame : std::span(tick.frames, tick.frame_count)) {
    RawFrame raw = {frame.value, frame.line, vm, FrameKind::kScript};
    if (frame.is_address != 0) {
      raw = {static_cast<uint64_t>(unwind::IdentifyCode(frame.value, reader)),
             0, VmId::kNone, FrameKind::kNative};
    }
    frames.push_back({raw, 0});
  }
  return frames;
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

[[gnu::noinline]] tw_status tw_sample(const void* ucontext,
                                      uint64_t weight_ns) {
  ThreadState* thread = CurrentThread();
  if (thread == nullptr || !IsValidWeight(weight_ns)) {
    return SetLastError(TW_INVALID_ARGUMENT, __func__,
                        "the thread is unknown, or the weight is zero or huge");
  }
  const int saved_errno = errno;
  TakeSample(*thread, Channel::Of(ChannelId::kOwn),
             {.context = static_cast<const ucontext_t*>(ucontext),
              .registers = preload::RegistersOfCaller(),
              .weight_ns = static_cast<int64_t>(weight_ns),
              .source = TickSource::kManual});
  errno = saved_errno;
  return TW_OK;
}

tw_status tw_tick_add(tw_vm* vm, const tw_tick* tick) {
  return Guard(__func__, [&]() -> Outcome {
    if (vm == nullptr || tick == nullptr) return NullArgument();
    TW_RETURN_IF_ERROR(ReadSized(tick));
    if (tick->frames == nullptr && tick->frame_count != 0)
      return NullArgument();
    if (tick->frame_count > kMaxHandedFrames) {
      return Invalid("the stack has more than 1,048,576 frames");
    }
    if (!IsValidWeight(tick->weight_ns)) {
      return Invalid("the weight is zero or huge");
    }
    if (tick->thread_id == 0) RegisterThread();
    const uint64_t tid = tick->thread_id != 0 ? tick->thread_id : gettid();
    const ThreadState* known = tid <= INT32_MAX ? FindThread(tid) : nullptr;
    const std::vector<TickFrame> frames = ReadHandedFrames(vm->id, *tick);
    Recorder::Get().PostTick(
        {{.time_ns = NowNs(),
          .weight_ns = static_cast<int64_t>(tick->weight_ns),
          .thread = {known != nullptr ? known->key.serial
                                      : tid | ThreadKey::kStrangerBit,
                     tid},
          .vm_state = tick->vm_state,
          .source = TickSource::kManual},
         frames});
    return {};
  });
}
