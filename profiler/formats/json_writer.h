// RapidJSON's Writer, with nesting that follows the code's and with strings
// that are always valid UTF-8.

#pragma once

#include <rapidjson/writer.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "profiler/formats/writing.h"

namespace tickwell {

class JsonWriter {
 public:
  // A string, a number, a bool, null, an optional, or a function that writes
  // one value.
  template <typename T>
  void Value(const T& value) {
    if constexpr (std::is_invocable_v<T>) {
      value();
    } else if constexpr (std::is_null_pointer_v<T>) {
      writer_.Null();
    } else if constexpr (std::is_same_v<T, bool>) {
      writer_.Bool(value);
    } else if constexpr (std::is_integral_v<T>) {
      writer_.Int64(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      const bool is_whole =
          std::abs(value) < 0x1p53 &&
          value == static_cast<double>(static_cast<int64_t>(value));
      is_whole ? writer_.Int64(value) : writer_.Double(value);
    } else {
      const std::string valid = ValidUtf8(value);
      writer_.String(valid.data(), valid.size());
    }
  }

  template <typename T>
  void Value(const std::optional<T>& value) {
    value ? Value(*value) : Value(nullptr);
  }

  template <typename T>
  void Member(const char* key, const T& value) {
    writer_.Key(key);
    Value(value);
  }

  template <typename Fill>
  void Object(Fill fill) {
    writer_.StartObject();
    fill();
    writer_.EndObject();
  }

  template <typename Fill>
  void Object(const char* key, Fill fill) {
    writer_.Key(key);
    Object(fill);
  }

  template <typename Fill>
  void Array(Fill fill) {
    writer_.StartArray();
    fill();
    writer_.EndArray();
  }

  template <typename Fill>
  void Array(const char* key, Fill fill) {
    writer_.Key(key);
    Array(fill);
  }

  // An array with `value_of(row)` for each of `rows`.
  template <typename Rows, typename ValueOf>
  void Column(const char* key, const Rows& rows, ValueOf value_of) {
    Array(key, [&] {
      for (const auto& row : rows) Value(value_of(row));
    });
  }

  std::string Finish() && { return std::move(output_.text += '\n'); }

 private:
  struct Output {
    using Ch = char;
    void Put(char letter) { text += letter; }
    void Flush() {}
    std::string text;
  };

  Output output_;
  rapidjson::Writer<Output> writer_{output_};
};

}  // namespace tickwell
