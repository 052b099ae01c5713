#include "runtime/node/code_copies.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "runtime/imports/import_slot.h"

namespace tickwell::node {
namespace {

const preload::Hooks* copies_hooks = nullptr;
char v8_path[PATH_MAX];
std::span<const ElfW(Phdr)> v8_segments;

bool IsV8File(int fd) {
  struct stat opened = {};
  struct stat own = {};
  return fstat(fd, &opened) == 0 && stat(v8_path, &own) == 0 &&
         opened.st_dev == own.st_dev && opened.st_ino == own.st_ino;
}

void ReportCopy(const void* start, size_t size, size_t offset) {
  for (const ElfW(Phdr) & segment : v8_segments) {
    if (segment.p_type != PT_LOAD ||
        offset - segment.p_offset >= segment.p_filesz) {
      continue;
    }
    char line[PATH_MAX + 64];
    const int length =
        snprintf(line, sizeof(line), "%p %zx %zx %s\n", start, size,
                 segment.p_vaddr + offset - segment.p_offset, v8_path);
    copies_hooks->log_code(preload::CodeLog::kCopies, line, length);
  }
}

void* WatchedMmap(void* address, size_t size, int protection, int flags, int fd,
                  off_t offset) {
  if (fd >= 0 && (protection & PROT_EXEC) != 0 && (flags & MAP_FIXED) != 0) {
    const int saved_errno = errno;
    if (IsV8File(fd)) ReportCopy(address, size, offset);
    errno = saved_errno;
  }
  return mmap(address, size, protection, flags, fd, offset);
}

}  // namespace

void ReportCodeCopies(const void* v8_function, const preload::Hooks& hooks) {
  dl_find_object found = {};
  if (_dl_find_object(const_cast<void*>(v8_function), &found) != 0) return;
  const char* name = found.dlfo_link_map->l_name;
  const ElfW(Phdr)* segments = nullptr;
  const int count = dlinfo(found.dlfo_link_map, RTLD_DI_PHDR, &segments);
  if (count < 0 ||
      realpath(*name != '\0' ? name : "/proc/self/exe", v8_path) == nullptr) {
    return;
  }
  v8_segments = {segments, static_cast<size_t>(count)};
  copies_hooks = &hooks;
  Divert(v8_function, {"mmap", "mmap64"}, WatchedMmap);
}

}  // namespace tickwell::node
