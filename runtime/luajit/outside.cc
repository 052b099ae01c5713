#include "runtime/luajit/outside.h"

#include "runtime/luajit/adapter.h"
#include "runtime/luajit/dialect.h"
#include "runtime/luajit/memory.h"

namespace tickwell::luajit {
namespace {

using adapter::Binary;
using adapter::OtherProcess;
using adapter::OtherThread;

bool HoldsLuaJit(OtherProcess& process, const Binary& binary) {
  return process.FindSymbol(binary, "luaJIT_setmode").start != 0 ||
         (binary.is_program &&
          !process.FindConstant(binary, "/share/luajit-2.", 1).empty());
}

// It is the one large function that is entered with its frame already made.
Range FindInterpreter(OtherProcess& process, const Binary& binary) {
  constexpr size_t kLeastBytes = 12'000;
  constexpr size_t kEntryFrameBytes = 80;
  for (const adapter::NativeFunction& function :
       process.FunctionsOf(binary, kLeastBytes)) {
    if (function.first_frame_bytes == kEntryFrameBytes) return function.code;
  }
  return {};
}

// A library's table starts with the number of its first function, and then has
// their names in order.
Address FindFfiCall(OtherProcess& process, const Binary& binary) {
  constexpr size_t kHeaderBytes = 3;
  constexpr Address kFunctionsBeforeCall = 7;
  const std::string table = process.FindConstant(
      binary,
      "\7__index\12__newindex\4__eq\5__len\4__lt\4__le\10__concat\6__call", 1,
      kHeaderBytes);
  return table.empty() ? 0
                       : static_cast<uint8_t>(table[0]) + kFunctionsBeforeCall;
}

// Without registers, calls are known only while the interpreter has stored its
// place: in a trace, a C function or the collector.
tw_walk_result WalkRunningThread(void* user, const OtherThread& thread,
                                 tw_walk* walk) {
  const Memory memory(static_cast<const Adapter*>(user)->build.dialect, walk);
  const auto entry_of = [&](Address address) {
    State state;
    return memory.ReadObject(address, state) &&
                   thread.stack.Contains(state.entry())
               ? state.entry()
               : 0;
  };
  Address state = thread.hints.state;
  if (entry_of(state) == 0 && thread.MaySearch()) {
    thread.hints.state = state =
        SearchStack(walk, thread, thread.stack, entry_of);
  }
  if (entry_of(state) == 0) return TW_WALK_DONE;
  const Address globals = memory.Get(state + offsetof(State, globals));
  if (memory.Get<Activity>(globals + memory.dialect().activity) ==
      Activity::kInterpreter)
    return TW_WALK_DONE;
  const tw_native_frame entries[] = {
      {.stack_address =
           entry_of(memory.Get(globals + memory.dialect().running))},
      {.stack_address =
           entry_of(memory.Get(globals + memory.dialect().main_state()))}};
  if (entries[0].stack_address == 0) return TW_WALK_NOT_NOW;
  walk->native = entries;
  walk->native_count =
      entries[1].stack_address > entries[0].stack_address ? 2 : 1;
  const tw_walk_result result = WalkThread(user, nullptr, walk);
  walk->native = nullptr;
  walk->native_count = 0;
  return result;
}

tw_walk_result WalkOtherThread(void* user, void* context, tw_walk* walk) {
  const auto& thread = *static_cast<const OtherThread*>(context);
  return thread.is_running ? WalkRunningThread(user, thread, walk)
                           : WalkThread(user, nullptr, walk);
}

}  // namespace

std::optional<adapter::FoundRuntime> FindFromOutside(OtherProcess& process,
                                                     const Binary& binary) {
  if (!HoldsLuaJit(process, binary)) return std::nullopt;
  auto found = std::make_shared<Adapter>();
  Build& build = found->build;
  build.interpreter = FindInterpreter(process, binary);
  const std::optional<Dialect> dialect =
      DiscoverDialect(process, binary, build.interpreter);
  if (!dialect) {
    return {
        {"this build of LuaJIT cannot be read from outside, so its functions "
         "cannot be shown; Tickwell reads LuaJIT 2.1 on x86-64, built with "
         "GC64"}};
  }
  build.dialect = *dialect;
  build.address_in_interpreter = build.interpreter.start + 1;
  build.code =
      IsNameOfLuaJitAlone(binary.name) ? binary.image : build.interpreter;
  for (const char* name : {"lua_pcall", "luaL_newstate", "luaL_openlibs"}) {
    const Range function = process.FindSymbol(binary, name);
    if (function.start == 0) continue;
    build.code = {std::min(build.code.start, function.start),
                  std::max(build.code.end, function.end)};
  }
  build.ffi_call = FindFfiCall(process, binary);
  found->interpreter_state = process.DefineVmState("interpreter");
  found->jit_state = process.DefineVmState("JIT");
  found->c_state = process.DefineVmState("C");
  return {{.walk = WalkOtherThread, .user = std::move(found)}};
}

}  // namespace tickwell::luajit
