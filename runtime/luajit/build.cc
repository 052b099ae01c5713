#include "runtime/luajit/build.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <string_view>
#include <tuple>

#include "runtime/adapter/this_process.h"
#include "runtime/luajit/calls.h"
#include "runtime/luajit/dialect.h"
#include "runtime/luajit/lua_api.h"
#include "runtime/luajit/names.h"

namespace tickwell::luajit {
namespace {

constexpr char kProbeScript[] = R"(
local name, check = ...
jit.off()
local function name_all(prefix, functions)
  for key, value in pairs(functions) do
    if type(value) == "function" then name(value, prefix .. key) end
  end
end
for module, open in pairs(package.preload) do
  local opened = require(module)
  if type(opened) == "function" then name(opened, module) end
  name(open, "package.preload")
end
for module, functions in pairs(package.loaded) do
  if type(functions) == "table" then
    name_all(module == "_G" and "" or module .. ".", functions)
  end
end
name_all("file:", getmetatable(io.stdin))
for _, loader in ipairs(package.loaders) do name(loader, "package.loaders") end
name(coroutine.wrap(print), "coroutine.wrap")
name(ipairs({}), "ipairs iterator")
name(io.stdin:lines(), "io.lines iterator")
name((""):gmatch(""), "string.gmatch iterator")
local ffi, buffer = package.loaded.ffi, package.loaded["string.buffer"]
if buffer then name_all("buffer:", debug.getmetatable(buffer.new())) end
if ffi then
  name_all("cdata:", debug.getmetatable(ffi.new("int")))
  name_all("ffi.C:", debug.getmetatable(ffi.C))
end
marker = check
local function line(level)
  return debug.getinfo(level + 1, "l").currentline .. " "
end
local function probe(...)
  check(line(1) .. line(2) .. line(3))
end
coroutine.wrap(function()
  local function index()
    probe(1, 2)
  end
  return setmetatable({}, {__index = index}).x
end)()
)";

// Only the loader's thread probes.
Build* probed = nullptr;

int NameBuiltin(lua_State* state) {
  const Memory memory(probed->dialect);
  const auto address = reinterpret_cast<Address>(lua_topointer(state, 1));
  Function function;
  if (!memory.ReadObject(address, function)) return 0;
  Address target = function.kind;
  if (function.kind == Function::kC) {
    memory.Read(address + sizeof(Function), target);
  }
  try {
    probed->builtins.push_back({target, lua_tolstring(state, 2, nullptr)});
  } catch (const std::bad_alloc&) {
    // It goes without a name.
  }
  return 0;
}

bool GlobalsMatch(Address address, const State& state) {
  const Memory memory(probed->dialect);
  Activity activity = {};
  Running running = {};
  Address main_address = 0;
  State main;
  return memory.Read(state.globals + memory.dialect().activity, activity) &&
         activity == Activity::kC &&
         memory.Read(state.globals + memory.dialect().running, running) &&
         running.state == address && running.trace_base == 0 &&
         memory.Read(state.globals + memory.dialect().main_state(),
                     main_address) &&
         memory.ReadObject(main_address, main) && main.globals == state.globals;
}

bool CallsMatch(const State& state, std::string_view expected_lines) {
  const Memory memory(probed->dialect);
  CallCursor cursor(memory, state, state.base, 0);
  Call call;
  if (cursor.Next(call) != CallCursor::Step::kFound ||
      NameFromLoadedModules(memory, call.target, state.globals) != "marker") {
    return false;
  }
  std::string lines;
  std::vector<Address> prototypes;
  while (cursor.Next(call) == CallCursor::Step::kFound) {
    lines += std::to_string(LineOf(memory, call)) + " ";
    prototypes.push_back(call.target);
  }
  return cursor.is_at_end() && call.is_from_c && lines == expected_lines &&
         NameFromParent(memory, prototypes[1], prototypes) == "index";
}

// A build may use malloc instead.
Address FindOwnAllocator(const State& state) {
  constexpr size_t kMaxProbeHeapBytes = 16 << 20;
  const Memory memory(probed->dialect);
  Allocator allocator = {};
  if (!memory.Read(state.globals, allocator)) return 0;
  Segment segment = {.next = allocator.heap + Segment::kFirstOffset};
  while (memory.Read(segment.next, segment) &&
         segment.start % getpagesize() == 0 &&
         segment.bytes <= kMaxProbeHeapBytes) {
    if (state.globals - segment.start < segment.bytes)
      return allocator.function;
  }
  return 0;
}

[[gnu::noinline]] int CheckLayout(lua_State* running) {
  const Memory memory(probed->dialect);
  const auto address = reinterpret_cast<Address>(running);
  probed->address_in_interpreter =
      reinterpret_cast<Address>(__builtin_return_address(0));
  State state;
  EntryFrame entry;
  try {
    adapter::ThisProcess process(probed->address_in_interpreter);
    probed->interpreter = lua::FunctionAround(probed->address_in_interpreter);
    const std::optional<Dialect> dialect =
        DiscoverDialect(process, process.binary(), probed->interpreter);
    if (!dialect) return 0;
    probed->dialect = *dialect;
    probed->layout_matches =
        memory.ReadObject(address, state) &&
        state.entry() == reinterpret_cast<Address>(__builtin_dwarf_cfa()) &&
        memory.Read(state.entry(), entry) && entry.state == address &&
        entry.previous() == 0 && GlobalsMatch(address, state) &&
        CallsMatch(state, lua_tolstring(running, 1, nullptr));
  } catch (const std::bad_alloc&) {
    probed->layout_matches = false;
  }
  if (probed->layout_matches) probed->own_allocator = FindOwnAllocator(state);
  return 0;
}

int RunProbe(lua_State* state) {
  luaL_openlibs(state);
  if (luaL_loadstring(state, kProbeScript) != 0) return 0;
  lua_pushcclosure(state, NameBuiltin, 0);
  lua_pushcclosure(state, CheckLayout, 0);
  lua_pcall(state, 2, 0, 0);
  return 0;
}

bool HasWholeApi() {
  return luaL_newstate && luaL_openlibs && luaL_loadstring && lua_close &&
         lua_pcall && lua_pushcclosure && lua_tolstring && lua_topointer;
}

// The whole file if it is LuaJIT's alone. Otherwise a linker has kept LuaJIT's
// objects together, and the span of those that can be located stands for it.
Range OwnCodeOf(const Build& build) {
  dl_find_object module = {};
  _dl_find_object(reinterpret_cast<void*>(build.interpreter.start), &module);
  const Range whole = {reinterpret_cast<Address>(module.dlfo_map_start),
                       reinterpret_cast<Address>(module.dlfo_map_end)};
  if (module.dlfo_link_map == nullptr) return build.interpreter;
  const char* path = module.dlfo_link_map->l_name;
  const std::string_view file =
      *path != '\0' ? basename(path) : program_invocation_short_name;
  if (IsNameOfLuaJitAlone(file)) return whole;

  Range span = build.interpreter;
  for (const Address function : {reinterpret_cast<Address>(lua_pcall),
                                 reinterpret_cast<Address>(luaL_newstate),
                                 reinterpret_cast<Address>(luaL_openlibs)}) {
    span.start = std::min(span.start, function);
    span.end = std::max(span.end, lua::FunctionAround(function).end);
  }
  return span;
}

}  // namespace

Build ProbeBuild() {
  Build build;
  lua_State* state = HasWholeApi() ? luaL_newstate() : nullptr;
  if (state == nullptr) return build;
  probed = &build;
  lua_pushcclosure(state, RunProbe, 0);
  lua_pcall(state, 0, 0, 0);
  lua_close(state);
  probed = nullptr;

  if (!build.layout_matches) return build;
  build.code = OwnCodeOf(build);
  // Of a function's several names, the shortest comes first.
  std::ranges::sort(build.builtins, {}, [](const Builtin& builtin) {
    return std::tuple(builtin.target, builtin.name.size(),
                      std::string_view(builtin.name));
  });
  for (Builtin& builtin : build.builtins) {
    if (builtin.name != "cdata:__call") continue;
    builtin.name = "ffi call";
    build.ffi_call = builtin.target;
  }
  return build;
}

}  // namespace tickwell::luajit
