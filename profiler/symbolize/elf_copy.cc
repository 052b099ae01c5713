#include "profiler/symbolize/elf_copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"

namespace tickwell {
namespace {

constexpr size_t kMaxCopiedBytes = size_t{1} << 30;

bool IsForSymbols(const ElfSection& section) {
  const uint32_t type = section.header.sh_type;
  return type == SHT_SYMTAB || type == SHT_STRTAB || type == SHT_DYNSYM ||
         type == SHT_DYNAMIC || type == SHT_HASH || type == SHT_GNU_HASH;
}

// Fills `part` of `memory` from the same place in the file.
Status CopyPart(int fd, const std::string& path, char* memory,
                std::string_view part) {
  if (part.empty()) return {};
  size_t offset = part.data() - memory;
  const size_t end = offset + part.size();
  const size_t page = offset - offset % getpagesize();
  if (mprotect(memory + page, end - page, PROT_READ | PROT_WRITE) != 0) {
    return FailWithErrno("read", path);
  }
  while (offset < end) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(fd, memory + offset, end - offset, static_cast<off_t>(offset)));
    if (count < 0) return FailWithErrno("read", path);
    if (count == 0) return Fail("{}: cut short while it was being read", path);
    offset += count;
  }
  return {};
}

}  // namespace

void ElfCopy::Unmapper::operator()(char* start) const { munmap(start, size); }

Result<ElfCopy> ElfCopy::Read(const std::string& path,
                              const std::string& file) {
  ElfCopy copy;
  if (file == kVdsoPath) {
    TW_RETURN_IF_ERROR(copy.Parse(path, VdsoBytes(), [](std::string_view) {}));
    return copy;
  }
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const int fd =
      open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) return FailWithErrno("open", path);
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat status = {};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
    return Fail("{}: not a regular file", path);
  }
  const auto size = static_cast<size_t>(status.st_size);
  void* memory = mmap(nullptr, size + 1, PROT_READ,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return FailWithErrno("read", path);
  copy.memory_ = {static_cast<char*>(memory), Unmapper{size + 1}};

  Status copied;
  size_t copied_bytes = 0;
  const auto fetch = [&](std::string_view part) {
    if (!copied) return;
    copied_bytes += part.size();
    copied = copied_bytes <= kMaxCopiedBytes
                 ? CopyPart(fd, path, copy.memory_.get(), part)
                 : Fail("{}: its symbols take more than the limit of {} MiB",
                        path, kMaxCopiedBytes >> 20);
  };
  const Status parsed = copy.Parse(path, {copy.memory_.get(), size}, fetch);
  for (const ElfSection& section : copy.sections()) {
    if (IsForSymbols(section)) fetch(section.bytes);
  }
  TW_RETURN_IF_ERROR(copied);
  TW_RETURN_IF_ERROR(parsed);
  return copy;
}

}  // namespace tickwell
