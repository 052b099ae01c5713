// Copies strings and arrays out of a Lua heap that another thread is using.
// What has been freed meanwhile comes back empty or wrong, but never faults.

#pragma once

#include <string>

#include "runtime/lua/layout.h"

namespace tickwell::lua {

inline std::string CopyString(Address address, size_t max_bytes = 256) {
  String string;
  if (!Memory().Read(address, string) || !string.IsValid() ||
      string.length() > max_bytes) {
    return {};
  }
  std::string text(string.length(), '\0');
  if (!Memory().Copy(address + sizeof(String), text.data(), text.size()))
    return {};
  return text;
}

inline std::string UpvalueName(const Prototype& prototype, uint32_t index) {
  UpvalueDescription upvalue;
  if (index >= prototype.upvalue_count ||
      !Memory().Read(prototype.upvalues + index * sizeof(upvalue), upvalue)) {
    return {};
  }
  return CopyString(upvalue.name);
}

}  // namespace tickwell::lua
