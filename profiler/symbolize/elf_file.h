// ElfFile is a mapped executable, shared library or debug file. What the loader
// needs is found through segments, so it can still be read when the section
// table, at the file's end, has been cut off.

#pragma once

#include <gelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/range_map.h"

namespace tickwell {

inline constexpr std::string_view kVdsoPath = "[vdso]";

struct ElfCloser {
  void operator()(Elf* elf) const { elf_end(elf); }
};
using ElfHandle = std::unique_ptr<Elf, ElfCloser>;

struct ElfSection {
  std::string_view name;
  GElf_Shdr header = {};
  std::string_view bytes;  // As in the file: perhaps compressed, or cut.
};

std::string HexOfBuildId(const void* bytes, size_t size);

class ElfFile {
 public:
  // Given `open_fd`, it reads that, and `path` is only its name.
  static Result<ElfFile> Open(const std::string& path, int open_fd = -1);

  // Notes what is missing from the file. Apart from Open, because a candidate
  // for a debug file may turn out not to be needed.
  void CheckIsWhole(Damage& damage) const;

  // False for an object file, whose addresses are not final.
  bool is_linked() const {
    return header_.e_type == ET_EXEC || header_.e_type == ET_DYN;
  }
  const std::string& path() const { return path_; }
  Elf* elf() const { return elf_.get(); }
  std::string_view bytes() const { return bytes_; }
  const std::string& build_id() const { return build_id_; }
  const std::vector<ElfSection>& sections() const { return sections_; }

  // Null unless the section has contents in this file.
  const ElfSection* FindSection(std::string_view name) const;
  const GElf_Phdr* FindSegment(uint32_t type) const;
  // What the loader would map at `address`, up to the end of that segment.
  std::string_view BytesAt(uint64_t address) const;

  // A number for the executable section that holds `address`.
  std::optional<uint64_t> CodeSectionOf(uint64_t address) const {
    return code_.Find(address);
  }
  // Linkers leave the debug information of discarded functions in place, with
  // addresses such as 0 and -1. This tells it from the rest.
  bool IsCode(uint64_t address) const {
    return CodeSectionOf(address).has_value();
  }

  // The start of the .eh_frame entry that covers `address`.
  std::optional<uint64_t> FunctionStart(uint64_t address) const;

 private:
  Status Map(int open_fd);
  void ReadSections();
  void ReadSegments();
  void FindCode();

  std::string path_;
  std::vector<char> vdso_copy_;
  ElfHandle elf_;
  GElf_Ehdr header_ = {};
  std::string_view bytes_;
  std::string build_id_;
  std::vector<ElfSection> sections_;
  std::vector<GElf_Phdr> segments_;
  RangeMap code_;
};

}  // namespace tickwell
