// The adapters' readers of source text, bytecode and line tables.

#include <algorithm>
#include <cstring>

#include "runtime/cpython/code_object.h"
#include "runtime/lua/bytecode_names.h"
#include "runtime/lua/source_names.h"
#include "runtime/luajit/names.h"
#include "tests/fuzz/targets.h"

namespace tickwell::fuzz {
namespace {

// All the memory that an adapter can read. An address is an offset into it.
std::string_view heap;

// A main chunk that runs `local vm; vm.ops.run = function() end`.
struct LuaImage {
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
                          .constants = offsetof(LuaImage, constants),
                          .code = offsetof(LuaImage, code),
                          .children = offsetof(LuaImage, child),
                          .upvalues = offsetof(LuaImage, local),
                          .locals = offsetof(LuaImage, local)};
  lua::Prototype inner = {.type = lua::Prototype::kType};
  lua::Address child = offsetof(LuaImage, inner);
  // GETFIELD 1 0 0; CLOSURE 2 0; SETFIELD 1 1 2.
  uint32_t code[4] = {14 | 1 << 7, 79 | 2 << 7,
                      18 | 1 << 7 | 1 << 16 | 2 << 24};
  lua::Value constants[2] = {{offsetof(LuaImage, ops), lua::Tag::kShortString},
                             {offsetof(LuaImage, run), lua::Tag::kShortString}};
  lua::LocalVariable local = {offsetof(LuaImage, table), 0, 3};
  Text table = {.letters = "vm_"};
  Text ops = {.letters = "ops"};
  Text run = {.letters = "run"};
};

constexpr luajit::Dialect kLuaJit = {
    .new_function = 51, .set_global = 55, .set_field = 61};

// A main chunk that runs `local vm; vm.run = function() end`.
struct LuaJitImage {
  uint64_t null = 0;
  luajit::Prototype outer = {.type = luajit::Prototype::kType,
                             .instruction_count = 2,
                             .constants = offsetof(LuaJitImage, locals),
                             .object_constant_count = 2,
                             .total_bytes = offsetof(LuaJitImage, run) - 8,
                             .local_names = offsetof(LuaJitImage, locals)};
  luajit::Instruction code[2] = {{kLuaJit.new_function, 1, 0, 0},
                                 {kLuaJit.set_field, 1, 1, 0}};
  luajit::Prototype inner = {.type = luajit::Prototype::kType};
  lua::Address constants[2] = {offsetof(LuaJitImage, run),
                               offsetof(LuaJitImage, inner)};
  char locals[8] = "vm\0\0\2";
  luajit::String run = {.type = luajit::String::kType, .length = 3};
  char letters[8] = "run";
};

template <typename Image>
std::string BytesOfImage() {
  static const Image image;
  return {reinterpret_cast<const char*>(&image), sizeof(image)};
}

Seeds LuaSeeds() {
  return {BytesOfImage<LuaImage>(), BytesOfImage<LuaJitImage>(),
          "local function a.b:c(x) end -- function\r\n"
          "t['k\\''] = function() end\n"
          "a, b.c = f(1, function() end)\n"};
}

// The input is tried as the heap of each Lua, and as a source file.
bool RunLuaNames(std::string_view input) {
  heap = input;
  const lua::Address callers[] = {offsetof(LuaImage, outer)};
  bool is_named = false;
  for (const lua::Dialect& dialect : lua::kDialects) {
    is_named |= !lua::NameFromBytecode(lua::Heap(dialect),
                                       offsetof(LuaImage, inner), callers)
                     .empty();
  }
  is_named |= !luajit::NameFromParent(luajit::Memory(kLuaJit),
                                      offsetof(LuaJitImage, inner), callers)
                   .empty();
  for (uint32_t line = 0; line < 5; ++line) {
    is_named |= lua::NameFromSource(input, line).has_value();
  }
  return is_named;
}

constexpr cpython::Interpreter kPython = {.layout = cpython::kLayouts[0],
                                          .code_type = 0x77};

// A code object at address 0, its line table, and a name of wide characters.
Seeds PythonSeeds() {
  using namespace cpython;
  constexpr Address kTable = 200;
  constexpr Address kName = 248;
  std::string image(kName + kPython.layout.compact_string_bytes, '\0');
  const auto put = [&image](size_t at, auto value) {
    std::memcpy(&image[at], &value, sizeof(value));
  };
  put(kObjectReferences, 1);
  put(kObjectType, kPython.code_type);
  put(kObjectSize, 8);
  put(kCodeLineTable, kTable);
  put(kCodeQualifiedName, kName);
  put(kCodeFileName, kName);
  put(kTable + kObjectSize, 8);
  image.replace(kTable + kBytesData, 8, "\xd9\1\2\xe9\x45\1\x81\3");
  put(kName + kObjectSize, 2);
  put(kName + kStringState, StringState{.character_bytes = 2, .is_compact = 1});
  return {image + "f\1\x3d\xd8"};
}

bool RunPythonCode(std::string_view input) {
  heap = input;
  const cpython::Memory memory(kPython, nullptr);
  const auto code = cpython::CodeObject::Read(memory, 0);
  if (!code) return false;
  code->SendNote(nullptr, 1);
  bool has_line = false;
  for (uint32_t offset = 0; offset < 32; offset += 6) {
    has_line |= code->LineAt(kPython.layout.code_instructions + offset) > 0U;
  }
  return has_line;
}

}  // namespace

extern "C" void tw_walk_note(tw_walk* /*walk*/, uint64_t id, const void* note,
                             size_t size) {
  if (size > 4096) RequireNo("a note is over its limit");
  const auto* bytes = static_cast<const char*>(note);
  const std::vector<char> kept(bytes, bytes + size);
  tw_function function = {};
  cpython::DescribeCode(nullptr, id, kept.data(), size, &function);
  if (function.resource + std::strlen(function.resource) + 1 !=
      kept.data() + size) {
    RequireNo("a note does not end with its file's name");
  }
}

extern "C" int tw_read(uintptr_t address, void* out, size_t size) {
  if (address > heap.size() || size > heap.size() - address) return 0;
  std::copy_n(heap.begin() + address, size, static_cast<char*>(out));
  return 1;
}

extern "C" int tw_walk_read(tw_walk* /*walk*/, uintptr_t address, void* out,
                            size_t size) {
  return tw_read(address, out, size);
}

std::vector<Target> HeapTargets() {
  return {{"lua_names", LuaSeeds, RunLuaNames},
          {"python_code", PythonSeeds, RunPythonCode}};
}

}  // namespace tickwell::fuzz
