#include "runtime/lua/adapter.h"

#include <cerrno>
#include <memory>
#include <new>
#include <utility>

#include "runtime/include/preload_protocol.h"
#include "runtime/lua/allocations.h"
#include "runtime/lua/describe.h"
#include "runtime/lua/lua_api.h"
#include "runtime/lua/walker.h"
#include "tickwell/tickwell_lua.h"

namespace tickwell::lua {
namespace {

// Its address is the registry key of a state's attachment.
constexpr char kAttachmentKey = 0;

constinit thread_local const char* last_attach_error = "";

Adapter* MakeAdapter(uint32_t flags) {
  auto adapter = std::make_unique<Adapter>();
  adapter->interpreter = ProbeInterpreter();
  adapter->vm = CreateVm(adapter->interpreter, flags);
  for (const Builtin& builtin : adapter->interpreter.builtins) {
    // Of two names for one function, the first counts.
    const tw_function function = {
        .size = sizeof(function),
        .name =
            adapter->interpreter.FindBuiltin(builtin.function)->name.c_str(),
        .tag = TW_TAG_BUILTIN};
    if (adapter->vm != nullptr)
      tw_function_define(adapter->vm, builtin.function, &function);
  }
  return adapter.release();
}

// Runs in lua_close, while the state's functions can still be named.
int Detach(lua_State* state) {
  tw_drain();
  auto* stack = static_cast<tw_stack**>(lua_touserdata(state, 1));
  tw_stack_destroy(std::exchange(*stack, nullptr));
  return 0;
}

int AttachProtected(lua_State* state) {
  if (lua_rawgetp(state, LUA_REGISTRYINDEX, &kAttachmentKey) == LUA_TNIL) {
    *static_cast<tw_stack**>(lua_newuserdatauv(state, sizeof(void*), 0)) =
        nullptr;
    lua_createtable(state, 0, 1);
    lua_pushcfunction(state, Detach);
    lua_setfield(state, -2, "__gc");
    lua_setmetatable(state, -2);
    lua_pushvalue(state, -1);
    lua_rawsetp(state, LUA_REGISTRYINDEX, &kAttachmentKey);
  }
  auto* stack = static_cast<tw_stack**>(lua_touserdata(state, -1));
  lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State* main = lua_tothread(state, -1);

  tw_stack_destroy(*stack);
  *stack = Adapter::Get()->Enter(main);
  return *stack != nullptr ? 0 : lua_error(state);
}

tw_status RefuseToAttach(tw_status status, const char* message) {
  last_attach_error = message;
  return status;
}

}  // namespace

tw_vm* CreateVm(Interpreter& interpreter, uint32_t flags) {
  const tw_vm_options options = {
      .size = sizeof(options),
      .user = &interpreter,
      .walk = WalkState,
      .describe = DescribeFunction,
      .flags = flags | TW_VM_PRIVATE_MEMORY | FlagOf(preload::Describer::kLua)};
  tw_vm* vm = nullptr;
  if (interpreter.problem.empty() && tw_vm_create(&options, &vm) != TW_OK)
    interpreter.problem = tw_last_error();
  return vm;
}

Adapter* Adapter::Get(uint32_t flags) {
  const int saved_errno = errno;
  Adapter* result = nullptr;
  try {
    static Adapter* const adapter = MakeAdapter(flags);
    result = adapter;
  } catch (const std::bad_alloc&) {
    // The next call tries again.
  }
  errno = saved_errno;
  return result;
}

tw_stack* Adapter::Enter(void* state) const {
  const tw_stack_options options = {.size = sizeof(options), .context = state};
  tw_stack* stack = nullptr;
  if (tw_stack_create(vm, &options, &stack) == TW_OK &&
      tw_stack_enter(stack) == TW_OK) {
    return stack;
  }
  tw_stack_destroy(stack);
  return nullptr;
}

}  // namespace tickwell::lua

using namespace tickwell::lua;

tw_status tw_lua_attach(lua_State* state) {
  if (state == nullptr) {
    return RefuseToAttach(TW_INVALID_ARGUMENT, "the state is null");
  }
  const Adapter* adapter = Adapter::Get();
  if (adapter != nullptr && adapter->vm == nullptr) {
    return RefuseToAttach(TW_UNAVAILABLE, adapter->interpreter.problem.c_str());
  }
  if (adapter != nullptr && lua_checkstack(state, 1) != 0) {
    lua_pushcfunction(state, AttachProtected);
    if (lua_pcall(state, 0, 0, 0) == LUA_OK) return TW_OK;
    lua_pop(state, 1);
  }
  return RefuseToAttach(TW_OUT_OF_MEMORY, "out of memory");
}

tw_status tw_lua_track_allocations(lua_State* state) {
  const tw_status attached = tw_lua_attach(state);
  if (attached != TW_OK) return attached;
  const char* problem =
      TrackAllocations(state, {.may_hide_user_pointer = true});
  return problem == nullptr ? TW_OK : RefuseToAttach(TW_OUT_OF_MEMORY, problem);
}

const char* tw_lua_last_error(void) { return last_attach_error; }

int tw_lua_resume(lua_State* coroutine, lua_State* from, int argument_count,
                  int* result_count) {
  const Adapter* adapter = Adapter::Get();
  tw_stack* stack = adapter != nullptr && adapter->vm != nullptr
                        ? adapter->Enter(coroutine)
                        : nullptr;
  const int status = lua_resume(coroutine, from, argument_count, result_count);
  tw_stack_destroy(stack);
  return status;
}
