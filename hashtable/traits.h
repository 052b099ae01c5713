// A table learns about its keys from a traits class:
//
//   uint64_t Hash(const Query&)                 for Key and each lookup type
//   bool IsMatch(const Query&, const Key&)
//   const char* Name()                          optional, static
//   bool ReportStats()                          optional, static
//
// Hash and IsMatch are static or const; the table keeps a traits object, which
// may carry state. The table mixes each hash with its salt, so Hash needs only
// to tell keys apart. Traits that define Hash(query, uint64_t salt) instead do
// that mixing themselves, and must spread it over all 64 bits.

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/hash.h"

namespace tickwell {

// Any type with std::hash and operator==.
template <typename Key>
struct DefaultTraits {
  static uint64_t Hash(const Key& key) noexcept(
      noexcept(std::hash<Key>{}(key))) {
    return std::hash<Key>{}(key);
  }
  static bool IsMatch(const Key& query, const Key& key) { return query == key; }
};

template <table_internal::WordLike Key>
struct DefaultTraits<Key> {
  static uint64_t Hash(Key key) noexcept { return table_internal::ToWord(key); }
  static bool IsMatch(Key query, Key key) noexcept { return query == key; }
};

// 128-bit integers and enums, of which std::hash keeps only the low half.
template <table_internal::TwoWords Key>
struct DefaultTraits<Key> {
  static uint64_t Hash(Key key) noexcept { return HashValues(key); }
  static bool IsMatch(Key query, Key key) noexcept { return query == key; }
};

template <>
struct DefaultTraits<std::string_view> {
  [[gnu::always_inline]] static uint64_t Hash(std::string_view key,
                                              uint64_t salt = 0) noexcept {
    return HashBytes(key, salt);
  }
  [[gnu::always_inline]] static bool IsMatch(std::string_view query,
                                             std::string_view key) noexcept {
    return table_internal::EqualBytes(query, key);
  }
};

template <typename Allocator>
struct DefaultTraits<std::basic_string<char, std::char_traits<char>, Allocator>>
    : DefaultTraits<std::string_view> {};

// std::pair, std::tuple and std::array, member by member.
template <typename Key>
requires requires { std::tuple_size<Key>::value; }
struct DefaultTraits<Key> {
  static uint64_t Hash(const Key& key) {
    return HashMembers(key, std::make_index_sequence<std::tuple_size_v<Key>>());
  }
  static bool IsMatch(const Key& query, const Key& key) { return query == key; }

 private:
  template <size_t... kIndex>
  static uint64_t HashMembers(const Key& key, std::index_sequence<kIndex...>) {
    using std::get;
    return HashValues(
        DefaultTraits<std::remove_cvref_t<std::tuple_element_t<kIndex, Key>>>::
            Hash(get<kIndex>(key))...);
  }
};

// Adapts the function objects of std::unordered_map or absl::flat_hash_map.
template <typename Hasher, typename Equal = std::equal_to<>>
struct FunctorTraits {
  template <typename Query>
  requires std::is_invocable_v<const Hasher&, const Query&> uint64_t
  Hash(const Query& query)
  const noexcept(noexcept(hasher(query))) { return hasher(query); }
  template <typename Query, typename Key>
  bool IsMatch(const Query& query, const Key& key) const {
    return equal(key, query);
  }

  [[no_unique_address]] Hasher hasher;
  [[no_unique_address]] Equal equal;
};

// A string literal as a template argument.
template <size_t kSize>
struct TableName {
  constexpr TableName(const char (&literal)[kSize]) {
    for (size_t i = 0; i < kSize; ++i) text[i] = literal[i];
  }
  char text[kSize] = {};
};

// Gives traits the name under which statistics show the table.
template <TableName kName, typename Traits>
struct Named : Traits {
  using Traits::Traits;
  Named() = default;
  Named(Traits traits) : Traits(std::move(traits)) {}
  static constexpr const char* Name() { return kName.text; }
};

}  // namespace tickwell
