// Finds a module's file from a signal handler.

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "profiler/unwind/loaded_module.h"
#include "profiler/unwind/registers.h"

namespace tickwell::unwind {
namespace {

// Pages that are never touched cost nothing.
char path_arena[kMaxModules * 256];
constinit std::atomic<size_t> path_arena_used = 0;

// These return the number of bytes written.
SIGNAL_SAFE size_t CopyName(uintptr_t name, SafeReader& reader,
                            std::span<char> target) {
  size_t size = 0;
  while (size < target.size() && reader.Read(name + size, &target[size]) &&
         target[size] != '\0') {
    ++size;
  }
  return size;
}

SIGNAL_SAFE size_t CopyAbsolute(uintptr_t name, SafeReader& reader,
                                std::span<char> target) {
  size_t size = 0;
  if (char first = 0; reader.Read(name, &first) && first != '/') {
    size = std::max(
        0L, RawSyscall(SYS_getcwd, reinterpret_cast<uintptr_t>(target.data()),
                       target.size()));
    if (size > 0) target[size - 1] = '/';
  }
  return size + CopyName(name, reader, target.subspan(size));
}

SIGNAL_SAFE size_t CopyProgramPath(SafeReader& reader, std::span<char> target) {
  // For a program started as `ld.so PROGRAM`, /proc names the loader.
  if (getauxval(AT_BASE) != 0) {
    // /proc/self loses its link when the main thread exits, and an emulator
    // may know only that spelling.
    for (const char* link : {"/proc/self/exe", "/proc/thread-self/exe"}) {
      const long size = RawSyscall(
          SYS_readlinkat, AT_FDCWD, reinterpret_cast<uintptr_t>(link),
          reinterpret_cast<uintptr_t>(target.data()), target.size());
      if (size > 0) return size;
    }
  }
  return CopyAbsolute(getauxval(AT_EXECFN), reader, target);
}

}  // namespace

std::string_view StoreModulePath(const dl_find_object& object,
                                 SafeReader& reader) {
  uintptr_t name = 0;
  reader.Read(reinterpret_cast<uintptr_t>(object.dlfo_link_map) +
                  offsetof(link_map, l_name),
              &name);
  char prefix[16];
  const std::string_view start(prefix, CopyName(name, reader, prefix));
  if (start == "linux-vdso.so.1") return "[vdso]";

  const size_t offset = path_arena_used.fetch_add(PATH_MAX);
  if (offset + PATH_MAX > sizeof(path_arena)) return "[unknown]";
  const std::span<char> room(path_arena + offset, PATH_MAX);
  const size_t size = start.empty() ? CopyProgramPath(reader, room)
                                    : CopyAbsolute(name, reader, room);
  // Gives back the rest, unless another thread has taken room since.
  size_t end = offset + PATH_MAX;
  path_arena_used.compare_exchange_strong(end, offset + size);
  return {room.data(), size};
}

}  // namespace tickwell::unwind
