#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/adapter/host.h"

namespace tickwell::adapter {

bool CopyFromHost(tw_walk* walk, uintptr_t address, void* out, size_t size) {
  return (walk != nullptr ? tw_walk_read(walk, address, out, size)
                          : tw_read(address, out, size)) != 0;
}

Range ModuleAround(tw_walk* /*walk*/, Address address) {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return {};
  return {reinterpret_cast<Address>(found.dlfo_map_start),
          reinterpret_cast<Address>(found.dlfo_map_end)};
}

int OpenInHost(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return -1;
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

}  // namespace tickwell::adapter
