// Finds separate debug files, in the places where GDB looks for them. A file
// that belongs to another build is never used.

#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>

#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/elf_file.h"

namespace tickwell {

// By build id, then by .gnu_debuglink.
std::optional<ElfFile> FindDebugFile(const ElfFile& binary,
                                     const std::string& debug_folder,
                                     Damage& damage);

// The file into which dwz moved what `dwarf` shares with other binaries.
std::optional<ElfFile> FindSharedDebugFile(const ElfFile& file, Dwarf* dwarf,
                                           const std::string& debug_folder,
                                           Damage& damage);

}  // namespace tickwell
