#include "profiler/launch/adapters.h"

#include <filesystem>

#include "profiler/launch/exports.h"
#include "profiler/symbolize/elf_file.h"
#include "runtime/include/preload_protocol.h"

namespace tickwell {

Result<std::string> ListAdapters(std::span<const std::string> paths) {
  std::string list;
  for (const std::string& path : paths) {
    const Result<ElfFile> library = ElfFile::Open(path);
    if (!library) return Fail("--adapter: {}", library.error().message);
    // Without a table of sections, that is left for the loader to say.
    if (!library->sections().empty() &&
        !ExportsSymbol(*library, preload::kAdapterSymbol)) {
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
