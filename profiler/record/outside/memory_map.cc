#include "profiler/record/outside/memory_map.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace tickwell {

std::vector<MappedRegion> ParseMemoryMap(std::string_view text) {
  constexpr std::string_view kDeleted = " (deleted)";
  std::vector<MappedRegion> regions;
  while (!text.empty()) {
    std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with(kDeleted)) line.resize(line.size() - kDeleted.size());
    MappedRegion region;
    char rights[5] = {};
    int path_start = 0;
    if (sscanf(line.c_str(),
               "%" SCNxPTR "-%" SCNxPTR " %4s %" SCNx64 " %*s %" SCNu64 " %n",
               &region.range.start, &region.range.end, rights, &region.offset,
               &region.inode, &path_start) != 5)
      continue;
    // The file is read in pieces, between which the map can change.
    if (!regions.empty() && region.range.start < regions.back().range.end)
      continue;
    region.is_executable = rights[2] == 'x';
    region.path = line.substr(path_start);
    regions.push_back(std::move(region));
  }
  return regions;
}

const MappedRegion* RegionAround(const std::vector<MappedRegion>& regions,
                                 uintptr_t address) {
  const auto found = std::ranges::partition_point(
      regions, [address](const MappedRegion& region) {
        return region.range.end <= address;
      });
  return found != regions.end() && found->range.Contains(address) ? &*found
                                                                  : nullptr;
}

}  // namespace tickwell
