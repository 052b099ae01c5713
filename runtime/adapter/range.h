// Addresses in a runtime's code and heap.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tickwell::adapter {

using Address = uintptr_t;

struct Range {
  Address start = 0;
  Address end = 0;

  bool Contains(Address address) const { return address - start < end - start; }
  bool Contains(Address address, size_t size) const {
    return Contains(address) && size <= end - address;
  }
};

}  // namespace tickwell::adapter
