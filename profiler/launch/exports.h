#pragma once

#include <elf.h>

#include <string_view>

#include "profiler/symbolize/byte_reader.h"
#include "profiler/symbolize/elf_file.h"

namespace tickwell {

// False if the binary has no table of sections.
inline bool ExportsSymbol(const ElfFile& binary, std::string_view name) {
  const ElfSection* symbols = binary.FindSection(".dynsym");
  const ElfSection* names = binary.FindSection(".dynstr");
  if (symbols == nullptr || names == nullptr) return false;
  for (ByteReader reader(symbols->bytes); !reader.empty();) {
    const auto symbol = reader.Read<Elf64_Sym>();
    if (symbol.st_shndx != SHN_UNDEF &&
        ByteReader(names->bytes, symbol.st_name).ReadString() == name)
      return true;
  }
  return false;
}

}  // namespace tickwell
