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

std::string ChunkText(const Note& note, std::string_view source) {
  if (source.starts_with('@')) {
    return lua::ReadSourceFile(std::string(source.substr(1)));
  }
  if (source.starts_with('=')) return {};
  std::string whole;
  if (source.size() == sizeof(note.source)) {
    whole = TextOfString(note.prototype.source, lua::kMaxCopiedBytes);
  }
  return whole.starts_with(source) ? whole : std::string(source);
}

// Only while the function has not been freed.
std::string NameFromHeap(const Note& note) {
  Prototype now;
  if (!Memory().ReadObject(note.target, now) ||
      now.source != note.prototype.source ||
      now.first_line != note.prototype.first_line) {
    return {};
  }
  const std::string name = NameFromParent(note.target, note.relatives);
  return name.empty() ? NameFromLoadedModules(note.target, note.globals) : name;
}

std::string NameOfScriptFunction(const Note& note, std::string_view source) {
  const Prototype& prototype = note.prototype;
  std::optional<std::string> name;
  if (prototype.lines != 0) {
    if (prototype.first_line == 0) return "main chunk";
    name = lua::NameFromSource(ChunkText(note, source), prototype.first_line);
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
    const std::string name = NameFromLoadedModules(note.target, note.globals);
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
