// Lets an adapter search its own process as `tickwell` searches another.
#pragma once

#include "runtime/adapter/outside.h"

namespace tickwell::adapter {

class ThisProcess final : public OtherProcess {
 public:
  // The only one that may be asked about.
  explicit ThisProcess(Address inside_binary);
  const Binary& binary() const { return binary_; }

  Range FindSymbol(const Binary&, std::string_view name) override;
  // Each reaches to the next, and has no first_frame_bytes.
  std::vector<NativeFunction> FunctionsOf(const Binary&,
                                          size_t least_bytes) override;
  std::string Copy(Range range) override;
  uint32_t DefineVmState(const char* name) override;

 private:
  Binary binary_;
  const int32_t* frame_index_ = nullptr;
};

}  // namespace tickwell::adapter
