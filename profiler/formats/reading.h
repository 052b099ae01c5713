// What the readers of foreign formats share.

#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "profiler/model/profile.h"
#include "profiler/symbolize/code_names.h"

namespace tickwell {

// Steps through lines that end in LF or CRLF, or all in CR.
class Lines {
 public:
  explicit Lines(std::string_view text);

  // Without its ending and trailing spaces.
  std::optional<std::string_view> Next();
  size_t number() const { return number_; }

 private:
  std::string_view rest_;
  char ending_;
  size_t number_ = 0;
};

// Removes spaces and tabs from both ends.
std::string_view Trim(std::string_view text);

// Succeeds only if the number is all of `text`.
template <typename T, typename... Base>
std::optional<T> ParseNumber(std::string_view text, Base... base) {
  T value = {};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// The start of `text` in quotes, with anything unprintable escaped.
std::string Quoted(std::string_view text);

// Splits "head (inner)", where both parts may have parentheses of their own.
struct Parenthesized {
  std::string_view head;
  std::string_view inner;
};
std::optional<Parenthesized> SplitParenthesized(std::string_view text);

// Splits "name (file:line)" and "name (file:line:column)".
struct ScriptName {
  std::string_view name;
  std::string_view file;
  uint32_t line;
  uint32_t column = 0;
};
std::optional<ScriptName> SplitScriptName(std::string_view text);

// For formats without kinds or categories, where only its name tells that a
// frame is a wait.
FunctionId InternForeignFunction(Function function, Profile& profile);
Frame FrameOfFunction(FunctionId function, const Profile& profile);

// A frame of compiled code, by the name that its JIT compiler gave to perf.
Frame FrameOfCode(const CodeName& code, Profile& profile);

// A file holds a string once however many rows name it, so one that is copied
// for each row is cut to the longest that a file's name can be.
inline std::string_view Shortened(std::string_view text) {
  return text.substr(0, 255);
}

// "library+0xADDRESS", for native code without symbols.
std::string NameByAddress(std::string_view library, uint64_t address);

// For a unit of time, such as "milliseconds" or "us".
std::optional<double> NanosecondsPer(std::string_view unit);

// Returns the type's column.
size_t FindOrAddWeightType(const WeightType& type, Profile& profile);

// These round, and stop at the ends of the range.
int64_t ToTimeNs(double nanoseconds);
uint32_t ToUint32(double number);

// The most that a weight may be, so that sums of weights stay finite.
inline constexpr double kMaxWeight = 1e30;

}  // namespace tickwell
