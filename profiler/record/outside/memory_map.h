// What is mapped where in another process.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiler/unwind/safe_reader.h"

namespace tickwell {

struct MappedRegion {
  unwind::AddressRange range;
  bool is_executable = false;
  uint64_t offset = 0;
  uint64_t inode = 0;
  std::string path;  // Without the mark of a deleted file.
};

// From the text of a `maps` file, in order of address.
std::vector<MappedRegion> ParseMemoryMap(std::string_view text);

// Null if nothing is mapped there.
const MappedRegion* RegionAround(const std::vector<MappedRegion>& regions,
                                 uintptr_t address);

}  // namespace tickwell
