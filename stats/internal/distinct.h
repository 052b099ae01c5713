// Estimates how many distinct numbers it has seen, from the smallest of their
// scrambled values. The count is exact up to 256, and then within about 6%.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tickwell::stats_internal {

class DistinctCounter {
 public:
  void Add(uint64_t number) {
    // Each step is one to one, so distinct numbers stay distinct.
    for (int round = 0; round < 3; ++round) {
      number = (number ^ number >> 32) * 0x9e3779b97f4a7c15;
    }
    if (size_ == kKept && number >= least_[kKept - 1]) return;
    uint64_t* place = std::lower_bound(least_, least_ + size_, number);
    if (place != least_ + size_ && *place == number) return;
    if (size_ < kKept) ++size_;
    std::copy_backward(place, least_ + size_ - 1, least_ + size_);
    *place = number;
  }

  uint64_t Count() const {
    return size_ < kKept ? size_
                         : ~uint64_t{0} / (least_[kKept - 1] / (kKept - 1));
  }

 private:
  static constexpr size_t kKept = 256;
  uint64_t least_[kKept];  // Rising.
  size_t size_ = 0;
};

}  // namespace tickwell::stats_internal
