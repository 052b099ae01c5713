// What a page shows, packed for page/data/payload.ts to read: a header in JSON,
// then columns of numbers. Packed, it is base64, so nothing from a user's file
// is ever parsed as HTML.

#pragma once

#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"

namespace tickwell {

class Payload {
 public:
  explicit Payload(std::string_view header_json) { AddSection(header_json); }

  // A column with `value_of(row)` for each of `rows`.
  template <typename Rows, typename ValueOf>
  void AddIntegers(const Rows& rows, ValueOf value_of) {
    std::vector<uint32_t> column;
    column.reserve(std::size(rows));
    for (const auto& row : rows) {
      column.push_back(static_cast<uint32_t>(value_of(row)));
    }
    AddColumn(column);
  }

  // The page reads four-byte values as integers and eight-byte ones as doubles.
  template <typename Value>
  void AddColumn(const std::vector<Value>& column) {
    AddSection({reinterpret_cast<const char*>(column.data()),
                column.size() * sizeof(Value)});
  }

  // The whole HTML file. Fails if it would be too large for a browser.
  Result<std::string> ToPage() const;

 private:
  void AddSection(std::string_view bytes);

  std::string sections_;
};

}  // namespace tickwell
