// ElfFile is an ElfImage that is mapped from its file, and that libdw can read.
#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <vector>

#include "profiler/symbolize/elf_image.h"

namespace tickwell {

struct ElfCloser {
  void operator()(Elf* elf) const { elf_end(elf); }
};
using ElfHandle = std::unique_ptr<Elf, ElfCloser>;

class ElfFile : public ElfImage {
 public:
  // Given `open_fd`, it reads that, and `path` is only its name.
  static Result<ElfFile> Open(const std::string& path, int open_fd = -1);

  Elf* elf() const { return elf_.get(); }

 private:
  Status Map(const std::string& path, int open_fd);

  std::vector<char> vdso_copy_;
  ElfHandle elf_;
};

}  // namespace tickwell
