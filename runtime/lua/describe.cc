#include "runtime/lua/describe.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "runtime/lua/bytecode_names.h"
#include "runtime/lua/heap.h"
#include "runtime/lua/module_names.h"
#include "runtime/lua/note.h"
#include "runtime/lua/source_names.h"

namespace tickwell::lua {
namespace {

struct Description {
  std::string name;
  std::string resource;
};

std::string NameOfLuaFunction(const Heap& heap, const Note& note,
                              std::string_view source) {
  if (note.first_line == 0) return "main chunk";
  std::optional<std::string> name = NameInChunk(
      {source, source.size() == Note::kMaxSourceBytes, note.source_string,
       [&] { return heap.CopyString(note.source_string, kMaxCopiedBytes); }},
      note.first_line);
  Prototype still_there;
  if (!name && heap.ReadPrototype(note.target, still_there) &&
      still_there.first_line == note.first_line) {
    name = NameFromBytecode(heap, note.target, note.callers);
    if (name->empty()) name = NameFromModules(heap, note.target, note.globals);
  }
  return name && !name->empty() ? *name : "anonymous";
}

Description DescribeNote(const Heap& heap, const Note& note) {
  if (note.is_c) {
    const std::string name = NameFromModules(heap, note.target, note.globals);
    return {name.empty() ? "anonymous C function" : name};
  }
  const std::string_view source(
      note.source, std::min(note.source_bytes, Note::kMaxSourceBytes));
  return {NameOfLuaFunction(heap, note, source), ResourceOf(source)};
}

}  // namespace

int DescribeFunction(void* /*user*/, uint64_t /*id*/, const void* note_bytes,
                     size_t note_size, tw_function* function) {
  function->tag = TW_TAG_BUILTIN;
  if (note_bytes == nullptr) return 0;
  Note note = {};
  std::memcpy(&note, note_bytes, std::min(note_size, sizeof(note)));
  const Dialect* dialect = FindDialect(note.minor_version);
  if (dialect == nullptr) return 0;
  try {
    // Never destroyed, since the collector may run while the process exits.
    static Description& description = *new Description;
    description = DescribeNote(Heap(*dialect), note);
    function->name = description.name.c_str();
    function->resource = description.resource.c_str();
  } catch (const std::bad_alloc&) {
    return 0;
  }
  if (!note.is_c) {
    function->tag = TW_TAG_FUNCTION;
    function->line = std::max(note.first_line, 1U);
  }
  return 1;
}

}  // namespace tickwell::lua
