// Tasks, which are followed only while a profile wants them.

#include <algorithm>

#include "profiler/record/capture/sampler.h"
#include "profiler/record/guest.h"
#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/api/this_thread.h"

namespace tickwell::api {
namespace {

// Also between a toggle's windows, or the next would start with stale tasks.
bool TakesTasks(ChannelId id) {
  return Channel::Of(id).takes_tasks &&
         (id == ChannelId::kOwn || guest::IsRecorded());
}

// Calls write(thread, channel) for each channel that wants it.
template <typename Write>
tw_status ReportTask(const char* function, bool is_valid, Write write) {
  if (is_valid && std::ranges::none_of(kChannelIds, TakesTasks)) return TW_OK;
  return Guard(function, [&]() -> Outcome {
    if (!is_valid) return NullArgument();
    return ThisThread().map([&](ThreadState* thread) {
      for (const ChannelId id : kChannelIds) {
        if (!TakesTasks(id)) continue;
        write(*thread, Channel::Of(id));
        Recorder::Get().MakeRoom(Channel::Of(id));
      }
    });
  });
}

tw_status ChangeTask(const char* function, TaskRecord::Change change,
                     const void* task, const void* other) {
  return ReportTask(function, task != nullptr && other != nullptr,
                    [&](const ThreadState& thread, const Channel& channel) {
                      channel.Send(
                          RecordKind::kTask,
                          TaskRecord{change, reinterpret_cast<uintptr_t>(task),
                                     reinterpret_cast<uintptr_t>(other),
                                     thread.key, NowNs()});
                    });
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

tw_status tw_task_resume(const void* task) {
  return ChangeTask(__func__, TaskRecord::Change::kResume, task, task);
}

tw_status tw_task_suspend(const void* task, tw_stack* stack) {
  const unwind::Registers here = {.sp = tw_stack_address()};
  return ReportTask(__func__, task != nullptr && stack != nullptr,
                    [&](ThreadState& thread, Channel& channel) {
                      TakeSampleInCall(
                          thread, channel,
                          {.registers = here,
                           .source = TickSource::kTaskSuspension,
                           .subject = task,
                           .task_stack = static_cast<VmStack*>(stack)});
                    });
}

tw_status tw_task_await(const void* task, const void* other) {
  return ChangeTask(__func__, TaskRecord::Change::kAwait, task, other);
}

tw_status tw_task_end(const void* task) {
  return ChangeTask(__func__, TaskRecord::Change::kEnd, task, task);
}
