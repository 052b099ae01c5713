#include "runtime/node/v8_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <new>
#include <string_view>

#include "runtime/imports/import_slot.h"
#include "runtime/node/dump_file.h"

namespace tickwell::node {
namespace {

const preload::Hooks* dump_hooks = nullptr;
constinit thread_local int stand_in_fd = -1;
constinit std::atomic<FILE*> dump_stream = nullptr;

bool IsOwnDump(std::string_view path) {
  if (!path.starts_with("./jit-")) return false;
  char name[32];
  snprintf(name, sizeof(name), "./jit-%d.dump", getpid());
  return path == name;
}

bool IsOwnLog(std::string_view path) {
  if (!path.starts_with("isolate-0x")) return false;
  char ending[32];
  snprintf(ending, sizeof(ending), "-%d-v8.log", getpid());
  return path.ends_with(ending);
}

ssize_t WriteToDump(void* dump, const char* bytes, size_t size) {
  const int saved_errno = errno;
  try {
    static_cast<DumpFile*>(dump)->Write({bytes, size});
  } catch (const std::bad_alloc&) {
    // Later code goes without names.
  }
  errno = saved_errno;
  return size;
}

int CloseDump(void* dump) {
  dump_stream = nullptr;
  delete static_cast<DumpFile*>(dump);
  return 0;
}

FILE* OpenDump(const char* mode) {
  try {
    return fopencookie(new DumpFile(*dump_hooks), mode,
                       {.write = WriteToDump, .close = CloseDump});
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

// V8 maps the file as executable before it makes a stream of it. So until
// then it gets one in memory.
int DivertedOpen(const char* path, int flags, ...) {
  if ((flags & O_CREAT) != 0 && IsOwnDump(path)) {
    return stand_in_fd = memfd_create("jitdump", MFD_CLOEXEC);
  }
  mode_t mode = 0;
  if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    va_list arguments;
    va_start(arguments, flags);
    mode = va_arg(arguments, mode_t);
    va_end(arguments);
  }
  return open(path, flags, mode);
}

FILE* DivertedFdopen(int fd, const char* mode) {
  if (fd < 0 || fd != stand_in_fd) return fdopen(fd, mode);
  close(fd);
  stand_in_fd = -1;
  return dump_stream = OpenDump(mode);
}

int DivertedSetvbuf(FILE* stream, char* buffer, int mode, size_t size) {
  return setvbuf(stream, buffer, stream == dump_stream ? _IONBF : mode, size);
}

FILE* DivertedFopen(const char* path, const char* mode) {
  if (mode[0] != 'w' || !IsOwnLog(path)) return fopen(path, mode);
  // Given anything but a regular file, even /dev/null, V8 logs to standard
  // output. A file that is open for reading drops what is written.
  return fdopen(memfd_create("v8.log", MFD_CLOEXEC), "r");
}

}  // namespace

bool DivertV8Files(const void* v8_function, const preload::Hooks& hooks,
                   bool keeps_log) {
  dump_hooks = &hooks;
  return Divert(v8_function, {"setvbuf"}, DivertedSetvbuf) &&
         Divert(v8_function, {"fdopen"}, DivertedFdopen) &&
         Divert(v8_function, {"open", "open64"}, DivertedOpen) &&
         (keeps_log ||
          Divert(v8_function, {"fopen", "fopen64"}, DivertedFopen));
}

}  // namespace tickwell::node
