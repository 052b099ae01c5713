// The Lua adapter's readers of source text and of bytecode.

#include <algorithm>
#include <cstring>

#include "runtime/lua/bytecode_names.h"
#include "runtime/lua/source_names.h"
#include "tests/fuzz/targets.h"

namespace tickwell::fuzz {
namespace {

// All the memory that the adapter can read. An address is an offset into it.
std::string_view lua_heap;

// A main chunk that runs `local vm; vm.ops.run = function() end`.
struct HeapImage {
  struct Text {
    lua::String header = {.type = lua::String::kShortType, .short_length = 3};
    char letters[8];
  };

  uint64_t null = 0;
  lua::Prototype outer = {.type = lua::Prototype::kType,
                          .upvalue_count = 1,
                          .constant_count = 2,
                          .code_count = 3,
                          .child_count = 1,
                          .local_count = 1,
                          .constants = offsetof(HeapImage, constants),
                          .code = offsetof(HeapImage, code),
                          .children = offsetof(HeapImage, child),
                          .upvalues = offsetof(HeapImage, local),
                          .locals = offsetof(HeapImage, local)};
  lua::Prototype inner = {.type = lua::Prototype::kType};
  lua::Address child = offsetof(HeapImage, inner);
  // GETFIELD 1 0 0; CLOSURE 2 0; SETFIELD 1 1 2.
  uint32_t code[4] = {14 | 1 << 7, 79 | 2 << 7,
                      18 | 1 << 7 | 1 << 16 | 2 << 24};
  lua::Value constants[2] = {
      {offsetof(HeapImage, ops), lua::Tag::kShortString},
      {offsetof(HeapImage, run), lua::Tag::kShortString}};
  lua::LocalVariable local = {offsetof(HeapImage, table), 0, 3};
  Text table = {.letters = "vm_"};
  Text ops = {.letters = "ops"};
  Text run = {.letters = "run"};
};

Seeds LuaSeeds() {
  static const HeapImage image;
  return {std::string(reinterpret_cast<const char*>(&image), sizeof(image)),
          "local function a.b:c(x) end -- function\r\n"
          "t['k\\''] = function() end\n"
          "a, b.c = f(1, function() end)\n"};
}

// The input is tried as a heap and as a source file.
bool RunLuaNames(std::string_view input) {
  lua_heap = input;
  const lua::Address callers[] = {offsetof(HeapImage, outer)};
  bool is_named =
      !lua::NameFromBytecode(offsetof(HeapImage, inner), callers).empty();
  for (uint32_t line = 0; line < 5; ++line) {
    is_named |= lua::NameFromSource(input, line).has_value();
  }
  return is_named;
}

}  // namespace

extern "C" int tw_read(uintptr_t address, void* out, size_t size) {
  if (address > lua_heap.size() || size > lua_heap.size() - address) return 0;
  std::copy_n(lua_heap.begin() + address, size, static_cast<char*>(out));
  return 1;
}

extern "C" int tw_walk_read(tw_walk* /*walk*/, uintptr_t address, void* out,
                            size_t size) {
  return tw_read(address, out, size);
}

std::vector<Target> LuaTargets() {
  return {{"lua_names", LuaSeeds, RunLuaNames}};
}

}  // namespace tickwell::fuzz
