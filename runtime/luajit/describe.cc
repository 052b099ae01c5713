#include "runtime/luajit/describe.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "runtime/lua/source_names.h"
#include "runtime/luajit/memory.h"
#include "runtime/luajit/names.h"

namespace tickwell::luajit {
namespace {

struct Described {
  std::string name;
  std::string resource;
  uint32_t line = 0;
  uint32_t tag = TW_TAG_BUILTIN;
};

// Only while the function has not been freed.
std::string NameFromHeap(const Note& note) {
  const Memory memory(note.dialect);
  Prototype now;
  if (!memory.ReadObject(note.target, now) ||
      now.source != note.prototype.source ||
      now.first_line != note.prototype.first_line) {
    return {};
  }
  const std::string name = NameFromParent(memory, note.target, note.relatives);
  return name.empty() ? NameFromLoadedModules(memory, note.target, note.globals)
                      : name;
}

std::string NameOfScriptFunction(const Note& note, std::string_view source) {
  const Prototype& prototype = note.prototype;
  std::optional<std::string> name;
  if (prototype.lines != 0) {
    if (prototype.first_line == 0) return "main chunk";
    name = lua::NameInChunk(
        {source, source.size() == sizeof(note.source), prototype.source,
         [&] { return TextOfString(prototype.source, lua::kMaxCopiedBytes); }},
        prototype.first_line);
  }
  if (!name) name = NameFromHeap(note);
  return name->empty() ? "anonymous" : *name;
}

Described Describe(uint64_t id, const void* note_bytes, size_t note_size) {
  if (note_size < offsetof(Note, source) || note_size > sizeof(Note)) {
    return {id <= UINT8_MAX ? "built-in " + std::to_string(id) : ""};
  }
  Note note;
  std::memcpy(&note, note_bytes, note_size);
  if (note.prototype.type != Prototype::kType) {
    const std::string name =
        NameFromLoadedModules(Memory(note.dialect), note.target, note.globals);
    if (name.empty() && id <= UINT8_MAX)
      return {"built-in " + std::to_string(id)};
    return {name.empty() ? "anonymous C function" : name};
  }
  const std::string_view source(note.source,
                                note_size - offsetof(Note, source));
  if (note.prototype.first_line == Prototype::kBuiltinLine) {
    return {std::string(source)};
  }
  return {NameOfScriptFunction(note, source), lua::ResourceOf(source),
          std::max(note.prototype.first_line, 1U), TW_TAG_FUNCTION};
}

}  // namespace

int DescribeFunction(void* /*user*/, uint64_t id, const void* note_bytes,
                     size_t note_size, tw_function* function) {
  try {
    // It outlives this call, and exit too, during which the collector runs.
    static Described& last = *new Described;
    last = Describe(id, note_bytes, note_size);
    function->name = last.name.c_str();
    function->resource = last.resource.c_str();
    function->line = last.line;
    function->tag = last.tag;
    return last.name.empty() ? 0 : 1;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

}  // namespace tickwell::luajit
