// CodeEntry says which function a piece of code or a frame belongs to.
//
// Its strings are interned, so they are compared and hashed by address.

#pragma once

#include <cstdint>

#include "profiler/record/stream/function_info.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell {

// Stands for a runtime's function object. Unique across VMs, kept when the
// object moves, and never reused.
enum class SharedId : uint64_t { kNone = 0 };

struct CodeEntry {
  const char* name_prefix = nullptr;
  const char* name = nullptr;
  const char* resource_name = nullptr;
  SharedId shared_id = SharedId::kNone;
  uint32_t line = 0;
  CodeTag tag = CodeTag::kFunction;
  uint32_t column = 0;

  bool IsSameAs(const CodeEntry& other) const {
    if (tag != other.tag || shared_id != other.shared_id) return false;
    return shared_id != SharedId::kNone ||
           (name == other.name && name_prefix == other.name_prefix &&
            resource_name == other.resource_name && line == other.line &&
            column == other.column);
  }

  // A hash of exactly what IsSameAs compares. The fields are mixed in order:
  // under XOR, a name that equals its resource would cancel it.
  uint64_t GetCallUid() const {
    if (shared_id != SharedId::kNone) return HashValues(tag, shared_id);
    const auto address = [](const char* text) {
      return reinterpret_cast<uintptr_t>(text);
    };
    return HashValues(address(name_prefix), address(name),
                      address(resource_name),
                      uint64_t{column} << 34 ^ uint64_t{line} << 2 ^
                          static_cast<uint8_t>(tag));
  }
};

}  // namespace tickwell
