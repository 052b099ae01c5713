#include "profiler/launch/adapters.h"

#include <filesystem>

#include "profiler/symbolize/byte_reader.h"
#include "profiler/symbolize/elf_file.h"
#include "runtime/include/preload_protocol.h"

namespace tickwell {
namespace {

// Without a section table, that is left for the loader to say.
bool MayExportEntryPoint(const ElfFile& library) {
  const ElfSection* symbols = library.FindSection(".dynsym");
  const ElfSection* names = library.FindSection(".dynstr");
  if (symbols == nullptr || names == nullptr) return library.sections().empty();
  for (ByteReader reader(symbols->bytes); !reader.empty();) {
    const auto symbol = reader.Read<Elf64_Sym>();
    if (symbol.st_shndx != SHN_UNDEF &&
        ByteReader(names->bytes, symbol.st_name).ReadString() ==
            preload::kAdapterSymbol)
      return true;
  }
  return false;
}

}  // namespace

Result<std::string> ListAdapters(std::span<const std::string> paths) {
  std::string list;
  for (const std::string& path : paths) {
    const Result<ElfFile> library = ElfFile::Open(path);
    if (!library) return Fail("--adapter: {}", library.error().message);
    if (!MayExportEntryPoint(*library)) {
      return Fail("--adapter: {} is not a shared library that exports {}", path,
                  preload::kAdapterSymbol);
    }
    std::error_code error;
    const std::string absolute = std::filesystem::canonical(path, error);
    if (error) return Fail("--adapter: {}: {}", path, error.message());
    if (absolute.find('\n') != std::string::npos) {
      return Fail("--adapter: {:?} has a line break in its path", absolute);
    }
    if (("\n" + list).find("\n" + absolute + "\n") == std::string::npos)
      list += absolute + "\n";
  }
  return list;
}

}  // namespace tickwell
