// A function as its runtime describes it.

#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "tickwell/tickwell.h"

namespace tickwell {

// The kind of code, never its tier, so all tiers of a function are one entry.
enum class CodeTag : uint8_t { kFunction, kBuiltin, kStub };

struct FunctionInfo {
  std::string prefix;
  std::string name;
  std::string resource;
  uint32_t line = 0;
  CodeTag tag = CodeTag::kFunction;
  uintptr_t object = 0;
  uint32_t column = 0;
  std::vector<tw_position> positions;

  static auto Fields(auto& f) {
    return std::tie(f.prefix, f.name, f.resource, f.line, f.tag, f.object,
                    f.column, f.positions);
  }
};

}  // namespace tickwell
