#include "profiler/hashlab/hashes.h"

#include <absl/hash/hash.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tickwell/hashtable/hash.h"

namespace tickwell::hashlab {
namespace {

using Text = std::string_view;
using Fields = std::array<uint64_t, 5>;

// Entries read from keys have no shared id.
Fields FieldsOf(const CodeEntry& entry) {
  return {static_cast<uint64_t>(entry.tag),
          reinterpret_cast<uintptr_t>(entry.name_prefix),
          reinterpret_cast<uintptr_t>(entry.name),
          reinterpret_cast<uintptr_t>(entry.resource_name), entry.line};
}

template <typename Value>
Text BytesOf(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

uint64_t Xxh3(const Text& text) {
  return XXH3_64bits(text.data(), text.size());
}

uint64_t Fnv1a(const Text& text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

uint64_t LuaString(const Text& text) {
  auto hash = static_cast<uint32_t>(text.size());
  for (auto byte = text.rbegin(); byte != text.rend(); ++byte) {
    hash ^= (hash << 5) + (hash >> 2) + static_cast<uint8_t>(*byte);
  }
  return hash;
}

template <uint64_t (*kHash)(const Text&)>
BuiltinHash OverBytes(Text name, int bits) {
  return {
      name, bits, kHash,
      [](const uint64_t& number) { return kHash(BytesOf(number)); },
      [](const CodeEntry& entry) { return kHash(BytesOf(FieldsOf(entry))); }};
}

template <typename Value>
uint64_t Abseil(const Value& value) {
  return absl::Hash<Value>()(value);
}
uint64_t AbseilEntry(const CodeEntry& entry) { return Abseil(FieldsOf(entry)); }

template <typename Value>
uint64_t Standard(const Value& value) {
  return std::hash<Value>()(value);
}
uint64_t StandardEntry(const CodeEntry& entry) {
  return Standard(BytesOf(FieldsOf(entry)));
}

uint64_t JavaString(const Text& text) {
  uint32_t hash = 0;
  for (const char byte : text) hash = 31 * hash + static_cast<uint8_t>(byte);
  return hash;
}
uint64_t JavaLong(const uint64_t& number) {
  return static_cast<uint32_t>(number ^ number >> 32);
}
uint64_t JavaFields(const CodeEntry& entry) {
  uint64_t hash = 1;
  for (const uint64_t field : FieldsOf(entry))
    hash = 31 * hash + JavaLong(field);
  return static_cast<uint32_t>(hash);
}

uint64_t FirstWord(const Text& text) {
  uint64_t word = 0;
  std::memcpy(&word, text.data(), std::min(text.size(), sizeof word));
  return word;
}

// Thomas Wang's 32-bit mix, which V8 calls ComputeIntegerHash.
uint32_t WangMix(uint32_t hash) {
  hash = ~hash + (hash << 15);
  hash ^= hash >> 12;
  hash += hash << 2;
  hash ^= hash >> 4;
  hash *= 2057;
  return hash ^ hash >> 16;
}
uint64_t V8CallUid(const CodeEntry& entry) {
  uint32_t hash = 0;
  for (const uint64_t field : FieldsOf(entry)) {
    hash ^= WangMix(static_cast<uint32_t>(field));
  }
  return hash;
}

}  // namespace

std::vector<BuiltinHash> BuiltinHashes() {
  return {
      {"tickwell", 64, [](const Text& text) { return HashBytes(text); },
       [](const uint64_t& number) { return HashValues(number); },
       [](const CodeEntry& entry) { return entry.GetCallUid(); }},
      {"abseil", 64, Abseil<Text>, Abseil<uint64_t>, AbseilEntry},
      OverBytes<Xxh3>("xxh3", 64),
      {"std", 64, Standard<Text>, Standard<uint64_t>, StandardEntry},
      OverBytes<Fnv1a>("fnv1a", 64),
      {"java", 32, JavaString, JavaLong, JavaFields},
      OverBytes<LuaString>("lua", 32),
      {"identity", 64, FirstWord, [](const uint64_t& number) { return number; },
       [](const CodeEntry& entry) -> uint64_t {
         return reinterpret_cast<uintptr_t>(entry.name);
       }},
      {"v8-xor", 32, nullptr, nullptr, V8CallUid},
  };
}

uint64_t PluginHash::operator()(std::string_view text) const {
  return function(text.data(), text.size());
}
uint64_t PluginHash::operator()(uint64_t number) const {
  return function(&number, sizeof number);
}
uint64_t PluginHash::operator()(const CodeEntry& entry) const {
  const Fields fields = FieldsOf(entry);
  return function(&fields, sizeof fields);
}

Result<PluginHash> LoadPlugin(const std::string& spec) {
  const size_t colon = spec.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == spec.size()) {
    return Fail("--plugin: expected LIB.so:SYMBOL, found \"{}\"", spec);
  }
  std::string path = spec.substr(0, colon);
  const std::string symbol = spec.substr(colon + 1);
  // dlopen would not look in the current folder for a bare name.
  if (path.find('/') == std::string::npos && access(path.c_str(), F_OK) == 0) {
    path = "./" + path;
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return Fail("cannot load plugin: {}", dlerror());
  void* function = dlsym(library, symbol.c_str());
  if (function == nullptr) {
    return Fail("{}: no symbol \"{}\"; in C++, declare it extern \"C\"", path,
                symbol);
  }
  return PluginHash{symbol,
                    reinterpret_cast<decltype(PluginHash::function)>(function)};
}

}  // namespace tickwell::hashlab
