// A view of parsed JSON for the readers. Asking for something that is not there
// throws, and DecodeJson turns that into an error with the value's path:
//   a.cpuprofile: nodes[3].id: expected a whole number

#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

inline constexpr size_t kMaxJsonDepth = 4096;

class Json {
 public:
  bool is_null() const;
  bool is_string() const;
  bool is_number() const;
  bool is_array() const;

  bool Bool() const;
  double Number() const;
  int64_t Integer() const;
  // A row number of `table`, which has `rows` rows.
  size_t Row(size_t rows, std::string_view table) const;
  std::string_view String() const;

  Json operator[](std::string_view key) const;
  // A member that is null counts as absent.
  std::optional<Json> Find(std::string_view key) const;
  double NumberOr(std::string_view key, double absent) const;
  std::string_view StringOrEmpty(std::string_view key) const;

  void ForEach(absl::FunctionRef<void(Json)> visit) const;
  std::vector<Json> Elements() const;
  // Of an array that must be `count` long.
  std::vector<Json> Elements(size_t count) const;

  [[noreturn]] void Reject(std::string cause) const;

  bool operator==(const Json&) const = default;

 private:
  // A simdjson::dom::element, whose header takes seconds to compile.
  std::array<uintptr_t, 2> element_;
};

template <typename T>
const T& RowAt(const std::vector<T>& rows, Json number,
               std::string_view table) {
  return rows[number.Row(rows.size(), table)];
}

// `name` is for messages. No Json may outlive the call of `read`.
Result<Profile> DecodeJson(std::string text, std::string_view name,
                           Profile (*read)(Json root));

}  // namespace tickwell
