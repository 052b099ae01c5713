// Preloaded into Node beside the recorder. V8 has no option for where its
// jitdump goes, so this steers it from the working directory into the folder
// that TICKWELL_NODE_FOLDER names, and discards the log that comes with it.
//
// V8 also buffers 2 MB of the dump, which a process that is interrupted or
// killed would lose. Here each piece of code is written as it is announced.
//
// Files that the process's own flags ask for are left alone.

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE  // It would define open() itself.

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kDumpMagic = 0x4A695444, kLoadRecord = 0 };

static char dump_folder[PATH_MAX];  // Empty if the dump is the user's.
static bool discards_log;

// V8 opens and writes the dump under a lock of its own.
static _Thread_local int just_opened_fd = -1;
static FILE* _Atomic dump_stream;
static struct {
  int fd;
  size_t record_bytes_left;
  bool record_is_load;
  size_t used;
  char bytes[16384];
} dump;

// The constructor finds each before any signal handler can need it. Other
// libraries' constructors may come earlier still.
static struct {
  int (*open)(const char*, int, ...);
  FILE* (*fopen)(const char*, const char*);
  FILE* (*fdopen)(int, const char*);
  int (*setvbuf)(FILE*, char*, int, size_t);
} libc;

static void FindLibc(void) {
  if (libc.setvbuf != NULL) return;
  libc.open = dlsym(RTLD_NEXT, "open64");
  libc.fopen = dlsym(RTLD_NEXT, "fopen64");
  libc.fdopen = dlsym(RTLD_NEXT, "fdopen");
  libc.setvbuf = dlsym(RTLD_NEXT, "setvbuf");
}

static bool StartsWith(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

__attribute__((constructor)) static void Start(int argc, char** argv) {
  FindLibc();
  const char* folder = getenv("TICKWELL_NODE_FOLDER");
  if (folder == NULL) return;
  snprintf(dump_folder, sizeof dump_folder, "%s", folder);
  discards_log = true;
  for (int i = 1; i < argc && argv[i][0] == '-'; ++i) {
    if (strcmp(argv[i], "--perf-prof") == 0) dump_folder[0] = '\0';
    if (StartsWith(argv[i], "--prof") || StartsWith(argv[i], "--log")) {
      discards_log = false;
    }
  }
}

static bool IsOwnDump(const char* path) {
  if (!StartsWith(path, "./jit-")) return false;
  char name[32];
  snprintf(name, sizeof name, "./jit-%d.dump", getpid());
  return strcmp(path, name) == 0;
}

static bool IsOwnLog(const char* path) {
  if (!StartsWith(path, "isolate-0x")) return false;
  char ending[32];
  snprintf(ending, sizeof ending, "-%d-v8.log", getpid());
  return strstr(path, ending) != NULL;
}

// A full disk loses names, and must not disturb the program.
static void FlushDump(void) {
  const int saved_errno = errno;
  for (size_t done = 0; done < dump.used;) {
    const ssize_t written = write(dump.fd, dump.bytes + done, dump.used - done);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) break;
    done += written;
  }
  dump.used = 0;
  errno = saved_errno;
}

// V8 writes a record's header in one call. If it did not, only the moments of
// flushing would change.
static bool EndsLoadRecord(const char* bytes, size_t size) {
  if (dump.record_bytes_left == 0) {
    uint32_t header[2];  // Type and size.
    if (size < sizeof header) return true;
    memcpy(header, bytes, sizeof header);
    if (header[0] == kDumpMagic) return true;
    dump.record_is_load = header[0] == kLoadRecord;
    dump.record_bytes_left = header[1];
  }
  if (size < dump.record_bytes_left) {
    dump.record_bytes_left -= size;
    return false;
  }
  dump.record_bytes_left = 0;
  return dump.record_is_load;
}

static ssize_t WriteDump(void* cookie, const char* bytes, size_t size) {
  (void)cookie;
  for (size_t done = 0; done < size;) {
    const size_t room = sizeof dump.bytes - dump.used;
    const size_t part = size - done < room ? size - done : room;
    memcpy(dump.bytes + dump.used, bytes + done, part);
    dump.used += part;
    done += part;
    if (part == room) FlushDump();
  }
  if (EndsLoadRecord(bytes, size)) FlushDump();
  return size;
}

static int CloseDump(void* cookie) {
  (void)cookie;
  FlushDump();
  dump_stream = NULL;
  return close(dump.fd);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's.
int open64(const char* path, int flags, ...) {
  FindLibc();
  mode_t mode = 0;
  if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    va_list arguments;
    va_start(arguments, flags);
    mode = va_arg(arguments, mode_t);
    va_end(arguments);
  }
  if (flags != (O_CREAT | O_TRUNC | O_RDWR) || dump_folder[0] == '\0' ||
      !IsOwnDump(path)) {
    return libc.open(path, flags, mode);
  }
  char steered[PATH_MAX + 32];
  snprintf(steered, sizeof steered, "%s/%s", dump_folder, path);
  const int fd = libc.open(steered, flags | O_CLOEXEC, mode);
  if (fd >= 0) just_opened_fd = fd;
  return fd;
}

FILE* fopen64(const char* path, const char* mode) {
  FindLibc();
  if (!discards_log || mode[0] != 'w' || !IsOwnLog(path)) {
    return libc.fopen(path, mode);
  }
  // Given anything but a regular file, even /dev/null, V8 logs to standard
  // output. A file that is open for reading drops what is written.
  return libc.fdopen(memfd_create("v8.log", MFD_CLOEXEC), "r");
}

FILE* fdopen(int fd, const char* mode) {
  FindLibc();
  if (fd < 0 || fd != just_opened_fd) return libc.fdopen(fd, mode);
  just_opened_fd = -1;
  dump.fd = fd;
  dump_stream = fopencookie(
      NULL, mode,
      (cookie_io_functions_t){.write = WriteDump, .close = CloseDump});
  return dump_stream;
}

int setvbuf(FILE* stream, char* buffer, int mode, size_t size) {
  FindLibc();
  return libc.setvbuf(stream, buffer, stream == dump_stream ? _IONBF : mode,
                      size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
