// Appends text and numbers to a string. The host's locale plays no part, as it
// would with printf's %f.

#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

namespace tickwell::stats_internal {

struct Decimal {
  double value;
  int places = 3;
};
struct Hex {
  uint64_t value;
};
// As a JSON string, which is also safe on a terminal.
struct Quoted {
  const char* text;
};

struct Output {
  Output& operator<<(const char* literal) {
    text += literal;
    return *this;
  }
  Output& operator<<(uint64_t number) { return Print("%llu", number); }
  Output& operator<<(Hex number) { return Print("0x%016llx", number.value); }

  Output& operator<<(Decimal number) {
    uint64_t scale = 1;
    for (int i = 0; i < number.places; ++i) scale *= 10;
    const auto scaled = static_cast<uint64_t>(
        (2 * number.value * static_cast<double>(scale) + 1) / 2);
    *this << scaled / scale << ".";
    while ((scale /= 10) != 0) *this << scaled / scale % 10;
    return *this;
  }

  Output& operator<<(Quoted quoted) {
    text += '"';
    for (const char* at = quoted.text; *at != '\0'; ++at) {
      const auto byte = static_cast<unsigned char>(*at);
      if (byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7f) {
        Print("\\u%04llx", byte);
      } else {
        text += *at;
      }
    }
    text += '"';
    return *this;
  }

  Output& Print(const char* format, unsigned long long number) {
    char digits[24];
    std::snprintf(digits, sizeof digits, format, number);
    return *this << digits;
  }

  std::string text;
};

inline double Ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0
                    : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace tickwell::stats_internal
