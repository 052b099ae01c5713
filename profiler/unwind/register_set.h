#pragma once

#include <cstdint>
#include <optional>

#include "profiler/unwind/registers.h"

namespace tickwell::unwind {

// What is known of one frame's general registers.
class RegisterSet {
 public:
  std::optional<uintptr_t> Get(uint64_t number) const {
    if (number >= kRegisterCount || (known_ >> number & 1) == 0) return {};
    return values_[number];
  }

  void Set(int number, std::optional<uintptr_t> value) {
    values_[number] = value.value_or(0);
    known_ &= ~(1U << number);
    if (value) known_ |= 1U << number;
  }

 private:
  GeneralRegisters values_ = {};
  uint32_t known_ = 0;
};

}  // namespace tickwell::unwind
