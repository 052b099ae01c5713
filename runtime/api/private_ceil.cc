// The one function of libm that {fmt} calls, unless the compiler inlines it.
// With this, a recorded process need not load that library.

#include <cstdint>

extern "C" double ceil(double value) noexcept {
  if (!(value > -0x1p52 && value < 0x1p52)) return value;
  const auto whole = static_cast<double>(static_cast<int64_t>(value));
  return whole < value ? whole + 1 : whole;
}
