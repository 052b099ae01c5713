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

// With links resolved, and a slash at its end.
std::string RealFolderOf(const std::string& path);

// The file into which dwz moved what `dwarf` shares with other binaries, by
// .gnu_debugaltlink or by DWARF 5's .debug_sup.
std::optional<ElfFile> FindSharedDebugFile(const ElfFile& file, Dwarf* dwarf,
                                           const std::string& debug_folder,
                                           Damage& damage);

}  // namespace tickwell
