// HostAccess is all that replay asks of, or tells, the sampled process, which
// may be this one, another, or dead. The answers only improve on the stream, so
// the defaults do nothing.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/record/stream/events.h"

namespace tickwell {

// One file at one address in the host.
struct HostModule {
  // Whether it is one of our adapters or preloaded files.
  bool is_helper() const {
    return std::string_view(path)
        .substr(path.rfind('/') + 1)
        .starts_with(preload::kHelperLibraryPrefix);
  }

  uint32_t index = 0;
  bool is_permanent = false;  // Otherwise its addresses carry its index.
  uintptr_t bias = 0;
  uintptr_t start = 0;
  uintptr_t end = 0;
  uintptr_t text_start = 0;
  std::string path;
  std::string build_id;  // Lower-case hexadecimal.
};

class HostAccess {
 public:
  static HostAccess& None() {
    static HostAccess none;
    return none;
  }

  // As tw_vm_options::describe.
  virtual bool Describe(VmId, Describer, uint64_t /*id*/,
                        std::span<const std::byte> /*note*/, tw_function&) {
    return false;
  }
  // As unwind::FunctionStart.
  virtual uintptr_t FunctionStart(uint64_t /*code*/) { return 0; }
  virtual std::string SystemNameOf(ThreadKey) { return {}; }

  virtual void AskForNotesAgain() {}
  virtual void OnMistake(const char* /*message*/) {}
  virtual void OnCodeOfDeadVm(uintptr_t /*start*/, size_t /*length*/) {}
  virtual void OnVm(VmId, Describer) {}
  virtual void OnVmState(uint32_t /*state*/, const std::string& /*name*/) {}
  virtual void OnModule(const HostModule&) {}
  // At a frame that lies in no module and no code that was reported.
  virtual void OnUnknownCode() {}
  virtual void OnThreadStart(ThreadKey) {}
  virtual void OnThreadEnd(ThreadKey) {}
  virtual void OnWarning(const std::string&) {}
  virtual void OnCodeLog(const LogCode&) {}

 protected:
  HostAccess() = default;
  ~HostAccess() = default;
};

}  // namespace tickwell
