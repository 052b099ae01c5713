// Python counts threads by opening /proc/self/stat with fopen, which it uses
// for little else: scripts open their files with open(2). So its import of
// fopen is redirected to a function that corrects the count.

#include "runtime/cpython/fork_warning.h"

#include <glob.h>

#include <cstdio>
#include <cstring>
#include <span>
#include <string_view>

#include "runtime/cpython/python_api.h"
#include "runtime/imports/import_slot.h"

namespace tickwell::cpython {
namespace {

// What fits of the file, and then a zero. Empty if it cannot be read.
std::string_view ReadStart(const char* path, std::span<char> room) {
  size_t size = 0;
  if (FILE* file = fopen(path, "re")) {
    size = fread(room.data(), 1, room.size() - 1, file);
    fclose(file);
  }
  room[size] = '\0';
  return {room.data(), size};
}

bool HasCollectorThread() {
  glob_t names = {};
  glob("/proc/self/task/*/comm", GLOB_NOSORT, nullptr, &names);
  bool is_found = false;
  for (const char* path : std::span(names.gl_pathv, names.gl_pathc)) {
    char name[32];
    is_found |= ReadStart(path, name) == "tickwell\n";
  }
  globfree(&names);
  return is_found;
}

// Points to the space before it, or is null.
char* FindThreadCount(char* stat) {
  constexpr int kFieldsAfterName = 18;
  char* field = strrchr(stat, ')');
  for (int i = 0; i < kFieldsAfterName && field != nullptr; ++i) {
    field = strchr(field + 1, ' ');
  }
  return field;
}

FILE* OpenWithoutCollector(const char* path, const char* mode) {
  if (strcmp(path, "/proc/self/stat") != 0) return fopen(path, mode);
  char stat[2048];
  const size_t size = ReadStart(path, stat).size();
  char* count = FindThreadCount(stat);
  // With more threads than two, the warning is due in any case.
  if (count == nullptr || strncmp(count, " 2 ", 3) != 0 ||
      !HasCollectorThread()) {
    return fopen(path, mode);
  }
  count[1] = '1';
  FILE* corrected = fmemopen(nullptr, size + 1, "w+");
  if (corrected != nullptr) {
    fputs(stat, corrected);
    rewind(corrected);
  }
  return corrected;
}

}  // namespace

void HideCollectorFromForkWarning() {
  constexpr unsigned long kFirstVersionThatWarns = 0x030c0000;
  if (&Py_Version == nullptr || Py_Version < kFirstVersionThatWarns) return;
  Divert(Py_GetVersion(), {"fopen", "fopen64"}, OpenWithoutCollector);
}

}  // namespace tickwell::cpython
