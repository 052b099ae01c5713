#include "profiler/symbolize/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"

namespace tickwell {

Result<ElfFile> ElfFile::Open(const std::string& path, int open_fd) {
  ElfFile file;
  TW_RETURN_IF_ERROR(file.Map(path, open_fd));
  size_t size = 0;
  const char* bytes = elf_kind(file.elf()) == ELF_K_ELF
                          ? elf_rawfile(file.elf(), &size)
                          : nullptr;
  TW_RETURN_IF_ERROR(file.Parse(path, {bytes, size}, [](std::string_view) {}));
  return file;
}

Status ElfFile::Map(const std::string& path, int open_fd) {
  elf_version(EV_CURRENT);
  if (path == kVdsoPath) {
    vdso_copy_.assign(VdsoBytes().begin(), VdsoBytes().end());
    if (vdso_copy_.empty()) return Fail("{}: this kernel has none", path);
    elf_.reset(elf_memory(vdso_copy_.data(), vdso_copy_.size()));
    return {};
  }
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const int fd = open_fd >= 0
                     ? fcntl(open_fd, F_DUPFD_CLOEXEC, 0)
                     : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return FailWithErrno("open", path);
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat status = {};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
    return Fail("{}: not a regular file", path);
  }
  elf_.reset(elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr));
  if (elf_) elf_cntl(elf(), ELF_C_FDREAD);  // The descriptor is about to close.
  return {};
}

}  // namespace tickwell
