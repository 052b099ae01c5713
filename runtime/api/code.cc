// VMs, and what they say about their functions and code.

#include <absl/cleanup/cleanup.h>

#include <memory>
#include <span>

#include "profiler/record/recorder.h"
#include "profiler/unwind/jit_rules.h"
#include "runtime/api/boundary.h"

namespace tickwell::api {
namespace {

OrRefusal<FunctionInfo> ReadFunction(const tw_function* function) {
  if (std::optional<FunctionInfo> info = CopyFunction(function)) {
    return std::move(*info);
  }
  return Invalid(
      "a function needs its `size`, a name and a known tag, and any positions "
      "in order");
}

Outcome CheckRange(uintptr_t start, size_t length) {
  if (start != 0 && length != 0 && start + length > start) return {};
  return Invalid("the code's range is null or empty, or wraps");
}

Outcome CheckTables(const tw_code& code) {
  if ((code.lines == nullptr && code.line_count != 0) ||
      (code.inlined == nullptr && code.inlined_count != 0)) {
    return NullArgument();
  }
  for (size_t i = 0; i < code.line_count; ++i) {
    const tw_line& row = code.lines[i];
    if (row.offset > code.length || row.inlined > code.inlined_count ||
        (i > 0 && row.offset < code.lines[i - 1].offset)) {
      return Refuse(TW_INVALID_ARGUMENT,
                    "lines[{}] is out of order, outside the code, or in an "
                    "unknown inlined call",
                    i);
    }
  }
  for (size_t i = 0; i < code.inlined_count; ++i) {
    if (code.inlined[i].caller > i) {
      return Refuse(TW_INVALID_ARGUMENT,
                    "the caller of inlined[{}] does not come before it", i);
    }
  }
  return {};
}

OrRefusal<AddCode> ReadCode(const tw_code& code) {
  TW_RETURN_IF_ERROR(CheckRange(code.start, code.length));
  TW_RETURN_IF_ERROR(CheckTables(code));
  OrRefusal<FunctionInfo> function = ReadFunction(code.function);
  TW_RETURN_IF_ERROR(function);
  AddCode event = {.start = code.start,
                   .length = code.length,
                   .function = std::move(*function),
                   .tier = code.tier != nullptr ? code.tier : "",
                   .lines = {code.lines, code.lines + code.line_count}};
  if (code.columns != nullptr)
    event.columns = {code.columns, code.columns + code.line_count};
  for (const tw_inlined& call : std::span(code.inlined, code.inlined_count)) {
    function = ReadFunction(call.function);
    TW_RETURN_IF_ERROR(function);
    event.inlined.push_back(
        {std::move(*function), call.call_line, call.caller});
  }
  return event;
}

// Handlers need these at once, so they do not wait in the event queue.
Outcome SetUnwindRules(const tw_code& code) {
  const unwind::AddressRange range = {code.start, code.start + code.length};
  switch (code.unwind) {
    case TW_UNWIND_FRAME_POINTER:
      unwind::RemoveJitRules(range);
      return {};
    case TW_UNWIND_FIXED_SIZE:
      if (unwind::AddFixedFrameRule(range, code.frame_size)) return {};
      return Invalid("frame_size is not one that this processor can have");
    case TW_UNWIND_EH_FRAME:
      if (code.eh_frame != nullptr &&
          unwind::AddEhFrameRules(range,
                                  {static_cast<const uint8_t*>(code.eh_frame),
                                   code.eh_frame_size})) {
        return {};
      }
      return Invalid("eh_frame is null or damaged, or has no FDE");
    default:
      return Invalid("unknown way to unwind");
  }
}

// Its `list` will tell of whatever is there when a recording starts.
bool IsIdleAndLists(const tw_vm& vm) {
  return vm.options.list != nullptr && vm.is_recorded == 0;
}

Outcome PostCodeEvent(tw_vm* vm, CodeEvent event) {
  if (vm == nullptr) return NullArgument();
  if (!IsIdleAndLists(*vm)) Recorder::Get().Post({vm->id, std::move(event)});
  return {};
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

tw_status tw_vm_create(const tw_vm_options* options, tw_vm** vm) {
  return Guard(__func__, [&]() -> Outcome {
    if (vm == nullptr) return NullArgument();
    const OrRefusal<tw_vm_options> given = ReadSized(options);
    TW_RETURN_IF_ERROR(given);
    constexpr uint32_t kPublicFlags =
        TW_VM_EVERY_THREAD | TW_VM_PRIVATE_MEMORY | TW_VM_FOLD_NATIVE;
    if (given->flags % (1 << preload::kDescriberShift) > kPublicFlags ||
        given->flags >> preload::kDescriberShift > Index(Describer::kCPython)) {
      return Invalid("unknown flags");
    }
    auto made = std::make_unique<tw_vm>();
    made->options = *given;
    if (!Recorder::Get().AddVm(*made)) {
      return Refuse(TW_UNAVAILABLE, "there are too many VMs");
    }
    *vm = made.release();
    if (given->list != nullptr) Recorder::Get().ListVm(**vm);
    return {};
  });
}

tw_status tw_vm_destroy(tw_vm* vm) {
  return Guard(__func__, [&]() -> Outcome {
    if (vm == nullptr) return NullArgument();
    if (vm->stack_count != 0) {
      return Refuse(TW_CONFLICT, "the VM still has stacks");
    }
    Recorder::Get().RemoveVm(*vm);
    delete vm;
    return {};
  });
}

tw_status tw_function_define(tw_vm* vm, uint64_t id,
                             const tw_function* function) {
  return Guard(__func__, [&]() -> Outcome {
    OrRefusal<FunctionInfo> info = ReadFunction(function);
    TW_RETURN_IF_ERROR(info);
    return PostCodeEvent(vm, DefineFunction{id, std::move(*info)});
  });
}

tw_status tw_function_retire(tw_vm* vm, uint64_t id) {
  return Guard(__func__, [&]() -> Outcome {
    if (vm == nullptr) return NullArgument();
    Recorder& recorder = Recorder::Get();
    // Also when memory runs out: the runtime is about to free what `id` is.
    const absl::Cleanup drainer = [&] {
      if (vm->options.describe != nullptr) recorder.DrainTicks();
    };
    return PostCodeEvent(vm, RetireFunction{id});
  });
}

tw_status tw_object_move(tw_vm* vm, uintptr_t from, uintptr_t to) {
  return Guard(__func__, [&] {
    return from != 0 && to != 0 ? PostCodeEvent(vm, MoveObject{from, to})
                                : NullArgument();
  });
}

tw_status tw_object_remove(tw_vm* vm, uintptr_t object) {
  return Guard(__func__, [&] {
    return object != 0 ? PostCodeEvent(vm, MoveObject{object, 0})
                       : NullArgument();
  });
}

tw_status tw_code_add(tw_vm* vm, const tw_code* code) {
  return Guard(__func__, [&]() -> Outcome {
    if (vm == nullptr || code == nullptr) return NullArgument();
    const OrRefusal<tw_code> given = ReadSized(code);
    TW_RETURN_IF_ERROR(given);
    OrRefusal<AddCode> event = ReadCode(*given);
    TW_RETURN_IF_ERROR(event);
    if (IsIdleAndLists(*vm)) return {};
    TW_RETURN_IF_ERROR(SetUnwindRules(*given));
    return PostCodeEvent(vm, std::move(*event));
  });
}

tw_status tw_code_move(tw_vm* vm, uintptr_t from, uintptr_t to, size_t length) {
  return Guard(__func__, [&]() -> Outcome {
    TW_RETURN_IF_ERROR(CheckRange(from, length));
    TW_RETURN_IF_ERROR(CheckRange(to, length));
    TW_RETURN_IF_ERROR(PostCodeEvent(vm, MoveCode{from, to}));
    unwind::MoveJitRules({from, from + length}, to);
    return {};
  });
}

tw_status tw_code_remove(tw_vm* vm, uintptr_t start) {
  return Guard(__func__, [&]() -> Outcome {
    TW_RETURN_IF_ERROR(CheckRange(start, 1));
    TW_RETURN_IF_ERROR(PostCodeEvent(vm, RemoveCode{start}));
    unwind::RemoveJitRules({start, start + 1});
    return {};
  });
}
