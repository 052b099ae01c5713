// In a real handler the caches are cold, and a walk is a chain of misses: the
// return address gives the rule, which gives the next return address. Two
// things break the chain. WalkMemory is indexed by stack pointer, so a rule is
// fetched beside its return address and not after it. And where the stack is
// new, the rules of whatever looks like a return address are prefetched
// together.

#include "profiler/unwind/fast_walk.h"

#include <algorithm>

namespace tickwell::unwind {

constinit RuleCache rule_cache;

namespace {

constexpr uintptr_t kFrameAlignment = 16;

SIGNAL_SAFE WalkMemory::Slot& SlotAt(WalkMemory& memory, uintptr_t sp) {
  return memory.slots[sp / kFrameAlignment % WalkMemory::kSlots];
}

// Looks for code within 64 MB of `nearby_code`.
SIGNAL_SAFE TW_UNSANITIZED void PrefetchRules(AddressRange stack,
                                              uintptr_t nearby_code,
                                              WalkMemory& memory) {
  constexpr uintptr_t kReach = 64 << 20;
  for (uintptr_t at = stack.start; at + kFrameAlignment <= stack.end;
       at += kFrameAlignment) {
    uintptr_t word;
    LoadUnchecked(at + 8, &word);
    const bool is_code = word - (nearby_code - kReach) < 2 * kReach;
    // A branch here would be mispredicted once a frame.
    rule_cache.Prefetch((word - 1) & -uintptr_t{is_code});
    __builtin_prefetch(&SlotAt(memory, at));
    // GCC deletes a function that only prefetches.
    asm volatile("");
  }
}

// Fills `slot` from the shared cache. Returns false if that has no plain rule
// with the return address on the stack.
SIGNAL_SAFE bool Refill(WalkMemory::Slot& slot, uintptr_t address,
                        const LoadedModule* library) {
  if (!IsPossibleCode(address)) return false;
  uint64_t key = address;
  if (library != nullptr && library->text.Contains(address)) [[unlikely]] {
    key = CacheKey(*library, address);
    address = static_cast<uint64_t>(library->Tag(address));
  }
  const Rule rule = rule_cache.Find(key);
  if (!rule.is_plain() || rule.return_offset() == 0) return false;
  const uintptr_t fp_offset = rule.return_offset() + rule.fp_gap_bytes();
  if (fp_offset > rule.cfa_offset()) return false;
  slot = {.address = address,
          .cfa_offset = static_cast<uint16_t>(rule.cfa_offset()),
          .return_offset = static_cast<uint16_t>(rule.return_offset()),
          .fp_offset = static_cast<uint16_t>(fp_offset),
          .is_from_fp = rule.kind() == Rule::kFromFp};
  return true;
}

}  // namespace

TW_UNSANITIZED size_t WalkFast(Position& position, uintptr_t stack_end,
                               const LoadedModule* library, WalkMemory& memory,
                               std::span<Frame> frames) {
  constexpr uintptr_t kPrefetchBytes = 1024;
  auto [address, sp, fp] = position;
  uintptr_t prefetched_to = 0;
  auto frame = frames.begin();
  for (; frame != frames.end(); ++frame) {
    WalkMemory::Slot& slot = SlotAt(memory, sp);
    if (slot.address != address) [[unlikely]] {
      if (sp + kPrefetchBytes / 2 > prefetched_to) {
        const uintptr_t from = std::max(sp, prefetched_to);
        prefetched_to = from + kPrefetchBytes;
        PrefetchRules({from, std::min(prefetched_to, stack_end)}, address,
                      memory);
      }
      if (!Refill(slot, address, library)) break;
    }

    uintptr_t cfa = sp + slot.cfa_offset;
    if (slot.is_from_fp) {
      if (fp < sp) break;
      cfa = fp + slot.cfa_offset;
    }
    if (cfa <= sp || cfa > stack_end) [[unlikely]]
      break;

    uintptr_t return_address;
    uintptr_t saved_fp;
    LoadUnchecked(cfa - slot.return_offset, &return_address);
    LoadUnchecked(cfa - slot.fp_offset, &saved_fp);
    fp = slot.fp_offset == slot.return_offset ? fp : saved_fp;
    *frame = {CodeAddress{slot.address}, sp};
    address = StripReturnAddress(return_address) - 1;
    sp = cfa;
  }
  position = {address, sp, fp};
  return frame - frames.begin();
}

}  // namespace tickwell::unwind
