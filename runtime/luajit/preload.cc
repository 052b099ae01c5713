#include <memory>
#include <new>

#include "runtime/include/preload_protocol.h"
#include "runtime/luajit/adapter.h"

namespace tickwell::luajit {
namespace {

const char* Attach(const tw_recording& recording) {
  auto adapter = std::make_unique<Adapter>(Adapter{ProbeBuild()});
  if (!adapter->build.layout_matches) {
    return "this build of LuaJIT failed the check of its memory layout, so its "
           "functions cannot be shown; Tickwell reads LuaJIT 2.1 on x86-64, "
           "built with GC64";
  }
  if (recording.mode == TW_MODE_ALLOC && adapter->build.own_allocator != 0) {
    recording.warn(
        "LuaJIT's own allocator hides its objects, so only the chunks that it "
        "maps are counted, under the code that needed each one");
  }
  const tw_vm_options options = {.size = sizeof(options),
                                 .user = adapter.get(),
                                 .walk = WalkThread,
                                 .describe = DescribeFunction,
                                 .flags = TW_VM_EVERY_THREAD |
                                          TW_VM_PRIVATE_MEMORY |
                                          FlagOf(preload::Describer::kLuaJit)};
  tw_vm* vm = nullptr;
  if (tw_vm_state_define("interpreter", &adapter->interpreter_state) != TW_OK ||
      tw_vm_state_define("JIT", &adapter->jit_state) != TW_OK ||
      tw_vm_state_define("C", &adapter->c_state) != TW_OK ||
      tw_vm_create(&options, &vm) != TW_OK) {
    return tw_last_error();
  }
  for (const Builtin& builtin : adapter->build.builtins) {
    // Of two names for one function, the first counts.
    const tw_function function = {
        .size = sizeof(function),
        .name = adapter->build.FindBuiltin(builtin.target)->name.c_str(),
        .tag = TW_TAG_BUILTIN};
    if (builtin.target != 0) tw_function_define(vm, builtin.target, &function);
  }
  // Samples may be taken until the process ends.
  [[maybe_unused]] static const Adapter* const kept = adapter.release();
  return nullptr;
}

}  // namespace
}  // namespace tickwell::luajit

const char* tw_adapter_attach(const tw_recording* recording) {
  try {
    return tickwell::luajit::Attach(*recording);
  } catch (const std::bad_alloc&) {
    return "out of memory";
  }
}
