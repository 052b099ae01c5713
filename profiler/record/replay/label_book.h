// LabelBook holds the labels of threads, stacks and coroutines.
//
// Threads: one at a time. Changes must be applied in order with the ticks.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/record/code/code_registry.h"

namespace tickwell {

class LabelBook {
 public:
  // Returns false if the owner has too many.
  bool Apply(SetLabel change);
  void Repeat(EventSink sink) const;
  void RemoveCoroutinesOf(VmId vm);

  // `inner` is innermost first, and the first value for a key wins. Valid until
  // the next call.
  std::span<const LabelView> Find(std::span<const LabelOwner> inner,
                                  uint64_t thread_serial);

 private:
  using Labels = std::vector<std::pair<std::string, std::string>>;

  void Gather(LabelOwner owner);

  using Owners = Map<uint64_t, Labels, "labels by owner">;
  Map<uint64_t, Owners, "label owners by kind"> kinds_;
  std::vector<LabelView> found_;
};

}  // namespace tickwell
