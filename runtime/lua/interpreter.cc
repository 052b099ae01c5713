#include "runtime/lua/interpreter.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <tuple>

#include "runtime/lua/bytecode_names.h"
#include "runtime/lua/lua_api.h"
#include "runtime/lua/main_heap.h"
#include "runtime/lua/module_names.h"
#include "runtime/lua/releases.h"

namespace tickwell::lua {
namespace {

constexpr char kProbeScript[] = R"(
local name, check = ...
for module, functions in pairs(package.loaded) do
  for key, value in pairs(functions) do
    name(value, module == "_G" and key or module .. "." .. key)
  end
end
for key, value in pairs(getmetatable(io.stdin).__index) do
  name(value, "file:" .. key)
end
for _, searcher in ipairs(package.searchers) do name(searcher, "package.searchers") end
name(coroutine.wrap(print), "coroutine.wrap")
name(ipairs({}), "ipairs iterator")
name(io.stdin:lines(), "io.lines iterator")
name((""):gmatch(""), "string.gmatch iterator")
name(utf8.codes(""), "utf8.codes iterator")
local function probe()
  check()
end
coroutine.wrap(function() probe() end)()
)";
constexpr size_t kProbeDepth = 5;

struct Probe {
  Interpreter interpreter;
  lua_State* main = nullptr;
  Address first_block = 0;
  bool layout_matches = false;
};

Probe& ProbeOf(lua_State* state) {
  void* probe = nullptr;
  lua_getallocf(state, &probe);
  return *static_cast<Probe*>(probe);
}

void* AllocateForProbe(void* user, void* block, size_t, size_t bytes) {
  if (bytes == 0) {
    free(block);
    return nullptr;
  }
  block = realloc(block, bytes);
  Probe& probe = *static_cast<Probe*>(user);
  if (probe.first_block == 0) {
    probe.first_block = reinterpret_cast<Address>(block);
    probe.interpreter.state_block_bytes = bytes;
  }
  return block;
}

int NameBuiltin(lua_State* state) {
  const lua_CFunction function = lua_tocfunction(state, 1);
  if (function == nullptr) return 0;
  try {
    ProbeOf(state).interpreter.builtins.push_back(
        {reinterpret_cast<Address>(function), lua_tostring(state, 2)});
  } catch (const std::bad_alloc&) {
    // It is named from the loaded modules instead.
  }
  return 0;
}

// A build may have patched it, so it must be too short to do anything else, and
// must trade a block with malloc both ways.
Address FindPlainAllocator() {
  constexpr size_t kMostCodeBytes = 64;
  constexpr size_t kBlockBytes = 200;
  lua_State* state = luaL_newstate != nullptr ? luaL_newstate() : nullptr;
  if (state == nullptr) return 0;
  const lua_Alloc allocate = lua_getallocf(state, nullptr);
  lua_close(state);
  const auto address_from_malloc = [] {
    void* volatile block = std::malloc(kBlockBytes);
    const auto address = reinterpret_cast<Address>(block);
    std::free(block);
    return address;
  };
  const Address before = address_from_malloc();
  void* block = allocate(nullptr, nullptr, 0, kBlockBytes);
  const auto address = reinterpret_cast<Address>(block);
  allocate(nullptr, block, kBlockBytes, 0);
  const Range code = FunctionAround(reinterpret_cast<Address>(allocate));
  const bool is_plain = address == before && address == address_from_malloc() &&
                        code.end - code.start <= kMostCodeBytes;
  return is_plain ? code.start : 0;
}

// It has no symbol, but is by far the largest of the first few callers.
Range FindBytecodeLoop() {
  struct Search {
    int frames_left = 8;
    Range largest;
  } search;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& [frames_left, largest] = *static_cast<Search*>(argument);
        const Range function = FunctionAround(_Unwind_GetIP(frame) - 1);
        if (function.end - function.start > largest.end - largest.start) {
          largest = function;
        }
        return --frames_left > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &search);
  return search.largest;
}

// Compares what is read with what Lua's own debug interface says.
bool CallsMatch(lua_State* coroutine, lua_State* main) {
  const Heap memory(kLinkedDialect);
  const ResumeChain chain(memory, reinterpret_cast<Address>(main),
                          {1, ~Address{0}});
  CallCursor cursor(memory, chain);
  std::vector<Address> targets;
  Activation activation;
  for (lua_State* state : {coroutine, main}) {
    lua_Debug info;
    for (int level = 0; lua_getstack(state, level, &info) != 0; ++level) {
      lua_getinfo(state, "Sl", &info);
      if (cursor.Next(activation) != CallCursor::Step::kFound ||
          activation.is_c != (info.linedefined < 0)) {
        return false;
      }
      targets.push_back(activation.target);
      const Prototype& prototype = cursor.prototype();
      if (!activation.is_c &&
          (static_cast<int>(prototype.first_line) != info.linedefined ||
           static_cast<int>(LineAt(memory, prototype, activation.pc)) !=
               info.currentline)) {
        return false;
      }
    }
  }
  Globals globals;
  return targets.size() >= kProbeDepth && memory.Read(chain.globals, globals) &&
         globals.collector_kind == Globals::kGenerational &&
         !globals.IsCollecting() &&
         NameFromBytecode(memory, targets[1], targets) == "probe" &&
         NameFromModules(memory, reinterpret_cast<Address>(luaopen_math),
                         chain.globals) == "marker";
}

[[gnu::noinline]] int CheckLayout(lua_State* state) {
  Probe& probe = ProbeOf(state);
  probe.interpreter.execute = FindBytecodeLoop();
  try {
    probe.layout_matches = CallsMatch(state, probe.main);
  } catch (const std::bad_alloc&) {
    probe.layout_matches = false;
  }
  return 0;
}

int RunProbeScript(lua_State* state) {
  luaL_openlibs(state);
  lua_gc(state, LUA_GCGEN, 0, 0);
  lua_register(state, "marker", luaopen_math);
  if (luaL_loadstring(state, kProbeScript) != LUA_OK) return lua_error(state);
  lua_pushcfunction(state, NameBuiltin);
  lua_pushcfunction(state, CheckLayout);
  lua_call(state, 2, 0);
  return 0;
}

// The whole file if it is Lua and nothing else; otherwise the span of the parts
// of Lua that can be located, which a linker keeps together.
Range FindOwnCode(const Interpreter& interpreter) {
  dl_find_object module = {};
  if (_dl_find_object(reinterpret_cast<void*>(interpreter.execute.start),
                      &module) == 0) {
    std::string_view name = module.dlfo_link_map->l_name;
    if (name.empty()) name = program_invocation_name;
    name.remove_prefix(name.rfind('/') + 1);
    if (IsNameOfLuaAlone(name)) {
      return {reinterpret_cast<Address>(module.dlfo_map_start),
              reinterpret_cast<Address>(module.dlfo_map_end)};
    }
  }
  Range code = interpreter.execute;
  const auto include = [&code](Address function) {
    code = {std::min(code.start, function),
            std::max(code.end, FunctionAround(function).end)};
  };
  for (const Builtin& builtin : interpreter.builtins) include(builtin.function);
  include(reinterpret_cast<Address>(lua_checkstack));
  include(reinterpret_cast<Address>(luaL_checkversion_));
  return code;
}

}  // namespace

Interpreter ProbeInterpreter() {
  const std::string release = ReleaseIn(lua_ident != nullptr ? lua_ident : "");
  const Dialect* dialect = DialectOfRelease(release);
  if (dialect == nullptr) return {.problem = UnknownRelease(release)};
  if (dialect != &kLinkedDialect) {
    return {
        .problem =
            release +
            " is not supported here, which needs 5.4; use `tickwell record`"};
  }
  Probe probe;
  // A static host may have left the standard libraries out.
  if (luaL_openlibs != nullptr)
    probe.main = lua_newstate(AllocateForProbe, &probe);
  if (probe.main != nullptr) {
    lua_pushcfunction(probe.main, RunProbeScript);
    if (lua_pcall(probe.main, 0, 0, 0) != LUA_OK) probe.layout_matches = false;
    probe.interpreter.state_offset =
        reinterpret_cast<Address>(probe.main) - probe.first_block;
    lua_close(probe.main);
  }
  if (!probe.layout_matches || probe.interpreter.execute.start == 0) {
    return {.problem = "this build of " + release +
                       " failed the check of its memory layout, so its "
                       "functions cannot be shown"};
  }
  std::vector<Builtin>& builtins = probe.interpreter.builtins;
  // A function with two names goes by the shorter.
  std::sort(builtins.begin(), builtins.end(), [](const auto& a, const auto& b) {
    return std::make_tuple(a.function, a.name.size(), a.name) <
           std::make_tuple(b.function, b.name.size(), b.name);
  });
  probe.interpreter.code = FindOwnCode(probe.interpreter);
  probe.interpreter.plain_allocator = FindPlainAllocator();
  probe.interpreter.heap_start = FindMainHeapStart();
  return std::move(probe.interpreter);
}

}  // namespace tickwell::lua
