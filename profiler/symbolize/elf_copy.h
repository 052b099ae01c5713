// ElfCopy is an ElfImage for use inside a host, where a mapped file that
// someone cuts short would raise SIGBUS. It copies the headers and the symbol
// tables. Every other byte reads as zero, and takes no memory.
#pragma once

#include <memory>
#include <string>

#include "profiler/symbolize/elf_image.h"

namespace tickwell {

class ElfCopy : public ElfImage {
 public:
  // Reads `file`, and calls it `path`.
  static Result<ElfCopy> Read(const std::string& path, const std::string& file);

 private:
  struct Unmapper {
    size_t size;
    void operator()(char* start) const;
  };

  std::unique_ptr<char, Unmapper> memory_;
};

}  // namespace tickwell
