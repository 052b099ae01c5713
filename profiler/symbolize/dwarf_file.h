// DwarfFile opens an ELF file's DWARF for libdw.
//
// libdw would inflate every compressed section, with zlib, and knows no zstd.
// So where sections are compressed it is given an image that holds only those
// which name addresses, already inflated.

#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string_view>
#include <vector>

#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/elf_file.h"

namespace tickwell {

struct StoredSection;

class DwarfFile {
 public:
  static bool IsIn(const ElfFile& file);
  // Null if there is no DWARF that can be read. `file` must outlive the result.
  static std::unique_ptr<DwarfFile> Open(const ElfFile& file, Damage& damage);
  // The part of `file` that -gsplit-dwarf keeps from the linker: the sections
  // whose names end in ".dwo". They are then known by their plain names.
  static std::unique_ptr<DwarfFile> OpenSplit(const ElfFile& file,
                                              Damage& damage);
  // One that holds nothing, to stand in for a missing file.
  static std::unique_ptr<DwarfFile> Empty(const ElfFile& owner);

  explicit DwarfFile(const ElfFile& file) : file_(file) {}
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;
  ~DwarfFile();

  const ElfFile& file() const { return file_; }
  Dwarf* dwarf() const { return dwarf_; }
  // The inflated contents, or nothing.
  std::string_view Section(std::string_view name) const;

 private:
  struct NamedBytes {
    std::string_view name;
    std::string_view bytes;
  };

  static std::unique_ptr<DwarfFile> OpenSections(const ElfFile& file,
                                                 std::string_view suffix,
                                                 Damage& damage);
  void BuildImage(const std::vector<StoredSection>& stored, Damage& damage);

  const ElfFile& file_;
  std::vector<NamedBytes> sections_;
  char* image_ = nullptr;
  size_t image_size_ = 0;
  ElfHandle image_elf_;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace tickwell
