// How `tickwell` finds a runtime in another process, in which it can run no
// probe, and walks it there with the adapter's own walker.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/adapter/reads.h"
#include "runtime/include/preload_protocol.h"

namespace tickwell::adapter {

// A program or library, where it is loaded.
struct Binary {
  std::string name;  // Without its folder.
  bool is_program = false;
  Range image;
  std::vector<Range> constants;  // The segments that cannot be written.
  std::vector<Range> variables;
};

struct NativeFunction {
  Range code;
  size_t first_frame_bytes;  // By its unwind information, at its first byte.
};

// Nothing that it gives can be trusted.
class OtherProcess {
 public:
  // Empty if `binary` does not define it.
  virtual Range FindSymbol(const Binary& binary, std::string_view name) = 0;
  virtual std::vector<NativeFunction> FunctionsOf(const Binary& binary,
                                                  size_t least_bytes) = 0;
  // Empty unless all of it can be read, and it is at most 64 MiB.
  virtual std::string Copy(Range range) = 0;
  // As tw_vm_state_define.
  virtual uint32_t DefineVmState(const char* name) = 0;

  // Up to `bytes` from the first place where the constants have `text`, and
  // `before` more in front of that.
  std::string FindConstant(const Binary& binary, std::string_view text,
                           size_t bytes, size_t before = 0) {
    for (const Range segment : binary.constants) {
      const std::string all = Copy(segment);
      const size_t at = all.find(text, before);
      if (at != std::string::npos)
        return all.substr(at - before, before + bytes);
    }
    return "";
  }

 protected:
  ~OtherProcess() = default;
};

// What a walker may keep from one walk of a thread to the next.
struct ThreadHints {
  std::atomic<Address> state = 0;
  std::atomic<uint64_t> doubt = 0;
  std::atomic<uint32_t> searches = 0;
};

// The walker's `context`. Its occasion is TW_WALK_BLOCKED_THREAD, since nothing
// can be read in place.
struct OtherThread {
  Range stack;  // The part that may be in use.
  // Then there are no native frames, and what is read may be torn.
  bool is_running = false;
  ThreadHints& hints;

  // Whether a search that has failed so far is worth another try.
  bool MaySearch() const { return hints.searches++ % 64 == 0; }
};

struct FoundRuntime {
  std::string problem;  // If not empty, why it cannot be read.
  decltype(tw_vm_options::walk) walk = nullptr;
  std::shared_ptr<void> user;
};

struct RuntimeFinder {
  preload::Describer describer;
  // Nothing if the runtime is not in that binary.
  std::optional<FoundRuntime> (*find)(OtherProcess&, const Binary&);
};

// The highest word in `words` that `is_state` accepts, or zero. Each try costs
// a system call, so there are few.
template <typename IsState>
Address SearchStack(tw_walk* walk, const OtherThread& thread, Range words,
                    IsState is_state) {
  constexpr Range kUserSpace = {1 << 16, Address{1} << 47};
  const Reads<1> memory(walk);
  int tries_left = 1024;
  for (Address at = words.end & -sizeof(Address);
       at > words.start && tries_left > 0;) {
    const Address word = memory.Get(at -= sizeof(Address));
    if (word % sizeof(Address) != 0 || !kUserSpace.Contains(word) ||
        thread.stack.Contains(word))
      continue;
    if (is_state(word)) return word;
    --tries_left;
  }
  return 0;
}

}  // namespace tickwell::adapter
