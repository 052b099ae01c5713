// Addresses in a runtime's code and heap, and reads of them that cannot fault.

#pragma once

#include <cstddef>
#include <vector>

#include "runtime/adapter/reads.h"

namespace tickwell::lua {

using adapter::Address;
using adapter::Range;
using Memory = adapter::Reads<1>;

inline constexpr size_t kMaxCopiedBytes = 16 << 20;

template <typename T>
std::vector<T> CopyArray(Address address, size_t count) {
  std::vector<T> items(count <= kMaxCopiedBytes / sizeof(T) ? count : 0);
  if (!Memory().Copy(address, items.data(), items.size() * sizeof(T)))
    return {};
  return items;
}

// By the unwind tables; empty if they have none there. Not signal-safe.
Range FunctionAround(Address address);

}  // namespace tickwell::lua
