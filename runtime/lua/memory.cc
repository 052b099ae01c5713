#include "runtime/lua/memory.h"

#include <unwind.h>

namespace tickwell::lua {

Range FunctionAround(Address address) {
  const auto start_of = [](Address inside) {
    return reinterpret_cast<Address>(
        _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(inside + 1)));
  };
  const Address start = start_of(address);
  if (start == 0) return {};
  for (Address step = 1 << 17; step != 0; step /= 2) {
    if (start_of(address + step) == start) address += step;
  }
  return {start, address + 1};
}

}  // namespace tickwell::lua
