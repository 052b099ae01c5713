#include "profiler/record/capture/heap_owners.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <string_view>

#include "runtime/include/preload_protocol.h"

namespace tickwell {
namespace {

// Our adapters stand in front of a program's allocator, which may make a few
// calls before malloc.
constexpr size_t kCallersSearched = 4;

constinit std::atomic<const link_map*> heap_owners[16];

SIGNAL_SAFE const link_map* BinaryAround(void* code) {
  dl_find_object found;
  return _dl_find_object(code, &found) == 0 ? found.dlfo_link_map : nullptr;
}

SIGNAL_SAFE bool HasInName(const link_map& binary, std::string_view part) {
  return std::string_view(binary.l_name).find(part) != std::string_view::npos;
}

}  // namespace

void AddHeapOwner(void* code) {
  const link_map* binary = BinaryAround(code);
  for (std::atomic<const link_map*>& owner : heap_owners) {
    const link_map* held = nullptr;
    if (owner.compare_exchange_strong(held, binary) || held == binary) return;
  }
}

bool IsLeftToHeapOwner(std::span<const unwind::Frame> callers) {
  if (heap_owners[0].load(std::memory_order_relaxed) == nullptr) return false;
  bool is_direct = true;
  for (const unwind::Frame& caller :
       callers.first(std::min(callers.size(), kCallersSearched))) {
    const link_map* binary =
        BinaryAround(reinterpret_cast<void*>(unwind::AddressOf(caller.code)));
    if (binary == nullptr) return false;
    if ((is_direct || HasInName(*binary, preload::kHelperLibraryPrefix)) &&
        std::ranges::any_of(heap_owners,
                            [&](const auto& owner) { return owner == binary; }))
      return true;
    // Those hold operator new.
    is_direct &=
        HasInName(*binary, "libstdc++") || HasInName(*binary, "libc++");
  }
  return false;
}

}  // namespace tickwell
