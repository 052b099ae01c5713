// Columns reads one table of a Firefox profile, whose columns have one length.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "profiler/formats/json.h"
#include "profiler/formats/reading.h"

namespace tickwell {

class Columns {
 public:
  // `key` names a column that every row has.
  Columns(Json table, std::string_view key)
      : table_(table), rows_(table[key].Elements().size()) {}

  size_t rows() const { return rows_; }
  bool Has(std::string_view key) const { return table_.Find(key).has_value(); }

  std::vector<Json> Required(std::string_view key) const {
    return table_[key].Elements(rows_);
  }

  // Gives a function from a row to its cell, if there is one. Older versions
  // leave a cell null; newer ones clear its `flag` in the column "flags".
  auto Optional(std::string_view key, int64_t flag = 0) const {
    return [cells = IfPresent(key),
            flags = flag != 0 ? IfPresent("flags") : std::vector<Json>(),
            flag](size_t row) -> std::optional<Json> {
      if (cells.empty() || cells[row].is_null()) return std::nullopt;
      if (!flags.empty() && (flags[row].Integer() & flag) == 0)
        return std::nullopt;
      return cells[row];
    };
  }

  // Gives a function from a row to its truth, which newer versions keep as
  // `flag`.
  auto Truth(std::string_view key, int64_t flag) const {
    return [cells = Optional(key), flags = Optional("flags"),
            flag](size_t row) {
      if (const auto bits = flags(row)) return (bits->Integer() & flag) != 0;
      const std::optional<Json> cell = cells(row);
      return cell && (cell->is_number() ? cell->Number() > 0 : cell->Bool());
    };
  }

 private:
  std::vector<Json> IfPresent(std::string_view key) const {
    return Has(key) ? Required(key) : std::vector<Json>();
  }

  Json table_;
  size_t rows_;
};

inline uint32_t CellOrZero(std::optional<Json> cell) {
  return cell ? ToUint32(cell->Number()) : 0;
}

}  // namespace tickwell
