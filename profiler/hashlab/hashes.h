// The hash functions that `tickwell hash` knows, and those of plugins.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/record/code/code_entry.h"

namespace tickwell::hashlab {

// A function is null for the keys that the hash does not suit.
struct BuiltinHash {
  std::string_view name;
  int bits;
  uint64_t (*of_text)(const std::string_view&);
  uint64_t (*of_int)(const uint64_t&);
  uint64_t (*of_entry)(const CodeEntry&);
};
std::vector<BuiltinHash> BuiltinHashes();

struct PluginHash {
  uint64_t operator()(std::string_view text) const;
  uint64_t operator()(uint64_t number) const;
  uint64_t operator()(const CodeEntry& entry) const;

  std::string name;
  uint64_t (*function)(const void* key, size_t size);
};
// `spec` is LIB.so:SYMBOL. The library stays loaded.
Result<PluginHash> LoadPlugin(const std::string& spec);

}  // namespace tickwell::hashlab
