// Tables in which equal rows share one id. Ids count from 0 in the order of
// first appearance, and rows are never changed or removed.
//
// Threads: none; both are plain values that can be copied and moved.

#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/model/ids.h"

namespace tickwell {

// Finds rows that are stored elsewhere, in 9 bytes a slot. It maps 32 bits of a
// row's hash to its id; a row whose key is taken by another tries the next key.
template <typename Id, TableName kName>
class RowIndex {
 public:
  void Add(uint64_t hash, Id id) {
    uint32_t key = KeyOf(hash);
    while (!ids_.try_emplace(key, id).second) ++key;
  }

  template <typename Matches>
  std::optional<Id> Find(uint64_t hash, Matches matches) const {
    for (uint32_t key = KeyOf(hash);; ++key) {
      const auto slot = ids_.find(key);
      if (slot == ids_.end()) return std::nullopt;
      if (matches(slot->second)) return slot->second;
    }
  }

 private:
  static uint32_t KeyOf(uint64_t hash) {
    return static_cast<uint32_t>(hash ^ hash >> 32);
  }

  Map<uint32_t, Id, kName> ids_;
};

// Needs a function `uint64_t HashRow(const Row&)` beside `Row`.
template <typename Row, typename Id, TableName kName>
class Interned {
 public:
  Interned() = default;
  Interned(std::initializer_list<Row> rows) {
    for (const Row& row : rows) Intern(row);
  }

  Id Intern(const Row& row) {
    const uint64_t hash = HashRow(row);
    const auto matches = [&](Id other) { return (*this)[other] == row; };
    if (const auto known = index_.Find(hash, matches)) return *known;
    const Id id{static_cast<uint32_t>(rows_.size())};
    rows_.push_back(row);
    index_.Add(hash, id);
    return id;
  }

  std::optional<Id> Find(const Row& row) const {
    return index_.Find(HashRow(row),
                       [&](Id other) { return (*this)[other] == row; });
  }

  // The reference is valid until the next call of Intern.
  const Row& operator[](Id id) const { return rows_[Index(id)]; }
  size_t size() const { return rows_.size(); }

  // The rows, in the order of their ids.
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }

 private:
  std::vector<Row> rows_;
  RowIndex<Id, kName> index_;
};

// Row 0 is the empty string. A string may hold any bytes. Its view stays valid
// while the table grows or is moved, and is followed by a NUL.
class StringTable {
 public:
  StringTable() = default;
  StringTable(const StringTable& other);
  StringTable& operator=(const StringTable& other);
  StringTable(StringTable&&) = default;
  StringTable& operator=(StringTable&&) = default;

  StringId Intern(std::string_view text);
  std::optional<StringId> Find(std::string_view text) const;

  std::string_view operator[](StringId id) const { return views_[Index(id)]; }
  size_t size() const { return views_.size(); }
  size_t text_bytes() const {
    size_t bytes = 0;
    for (const std::vector<char>& block : blocks_) bytes += block.capacity();
    return bytes;
  }

 private:
  std::string_view Store(std::string_view text);

  std::vector<std::string_view> views_ = {""};
  std::vector<std::vector<char>> blocks_;  // None grows past its capacity.
  RowIndex<StringId, "profile strings"> index_;
};

}  // namespace tickwell
