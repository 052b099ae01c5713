// Labels, markers and deoptimizations.

#include <cstring>

#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/api/this_thread.h"

namespace tickwell::api {
namespace {

constexpr size_t kMaxTextBytes = 4096;

Outcome CheckTexts(const char* first, const char* second) {
  if (first != nullptr && *first == '\0')
    return Invalid("the key or name is empty");
  for (const char* text : {first, second}) {
    if (text != nullptr && strnlen(text, kMaxTextBytes + 1) > kMaxTextBytes) {
      return Invalid("a text is longer than 4,096 bytes");
    }
  }
  return {};
}

Outcome PostLabel(LabelOwner owner, const char* key, const char* value) {
  TW_RETURN_IF_ERROR(CheckTexts(key, value));
  SetLabel change = {owner};
  if (key != nullptr) change.key = key;
  if (value != nullptr) change.value = value;
  Recorder::Get().Post({VmId::kNone, std::move(change)});
  return {};
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

tw_status tw_thread_set_label(const char* key, const char* value) {
  return Guard(__func__, [&] {
    return ThisThread().and_then([&](ThreadState* thread) {
      thread->has_labels = true;
      return PostLabel({LabelOwner::kThread, thread->key.serial}, key, value);
    });
  });
}

tw_status tw_stack_set_label(tw_stack* stack, const char* key,
                             const char* value) {
  return Guard(__func__, [&]() -> Outcome {
    if (stack == nullptr) return NullArgument();
    auto* whole = static_cast<VmStack*>(stack);
    __atomic_store_n(&whole->has_labels, true, __ATOMIC_RELAXED);
    return PostLabel({LabelOwner::kStack, whole->serial}, key, value);
  });
}

tw_status tw_coroutine_set_label(tw_vm* vm, uint64_t coroutine, const char* key,
                                 const char* value) {
  return Guard(__func__, [&] {
    return vm != nullptr ? PostLabel({Index(vm->id), coroutine}, key, value)
                         : NullArgument();
  });
}

uint64_t tw_now_ns(void) { return NowNs(); }

tw_status tw_marker_add(const char* name, const char* detail,
                        uint64_t start_ns) {
  return Guard(__func__, [&]() -> Outcome {
    if (name == nullptr) return NullArgument();
    TW_RETURN_IF_ERROR(CheckTexts(name, detail));
    if (start_ns > tw_now_ns())
      return Invalid("start_ns is not from tw_now_ns");
    if (!Recorder::Get().is_recorded()) return {};
    return ThisThread().map([&](const ThreadState* thread) {
      AddMarker marker = {thread->key, name, detail != nullptr ? detail : ""};
      if (start_ns != 0) marker.start_ns = start_ns;
      marker.end_ns = NowNs();
      Recorder::Get().Post({VmId::kNone, std::move(marker)});
    });
  });
}

tw_status tw_code_deoptimized(tw_vm* vm, uintptr_t start, const char* reason) {
  return Guard(__func__, [&]() -> Outcome {
    if (vm == nullptr || start == 0 || reason == nullptr) return NullArgument();
    TW_RETURN_IF_ERROR(CheckTexts(nullptr, reason));
    if (!Recorder::Get().is_recorded()) return {};
    return ThisThread().map([&](const ThreadState* thread) {
      Recorder::Get().Post(
          {vm->id, DeoptimizeCode{start, reason, thread->key, NowNs()}});
    });
  });
}
