#include "runtime/luajit/entries.h"

#include <span>

namespace tickwell::luajit {
namespace {

// A trace's 1 KB of spilled values, and the registers saved on leaving it.
constexpr size_t kMaxBytesBelowEntry = 1536;
constexpr size_t kMaxStackBytes = size_t{1} << 30;

// Spares a system call for most words that are not pointers.
bool LooksLikeEntry(Address address, const EntryFrame& frame) {
  constexpr Range kUserSpace = {1 << 16, Address{1} << 47};
  const Range above = {address + 1, address + kMaxStackBytes};
  return kUserSpace.Contains(frame.state) && frame.state % 8 == 0 &&
         (frame.previous() == 0 || above.Contains(frame.previous()));
}

}  // namespace

bool EntryFinder::Next(Entry& entry) {
  while (next_index_ < walk_->native_count) {
    entry.native_index = next_index_++;
    entry.running = walk_->native[entry.native_index];
    if (!MayRunLua(entry.running.address) ||
        !FindAbove(entry.running.stack_address, entry)) {
      continue;
    }
    if (entry.address != entry.running.stack_address) {
      const tw_native_frame frame = {build_.address_in_interpreter,
                                     entry.address};
      tw_walk_resume_native(walk_, entry.native_index, &frame);
    }
    TakeCalls(entry);
    return true;
  }
  return FindBeyondNativeFrames(entry);
}

void EntryFinder::Suspend(const Entry& entry, const CallCursor& calls) {
  if (entry.frame.previous() > entry.address && awaited_count_ < kMaxAwaited) {
    awaited_[awaited_count_++] = {entry.frame.previous(), calls};
  }
}

EntryFinder::Awaited* EntryFinder::FindAwaited(Address entry) {
  for (Awaited& awaited : std::span(awaited_, awaited_count_)) {
    if (awaited.entry == entry) return &awaited;
  }
  return nullptr;
}

void EntryFinder::TakeCalls(Entry& entry) {
  entry.calls.reset();
  if (Awaited* awaited = FindAwaited(entry.address)) {
    entry.calls = awaited->calls;
    *awaited = awaited_[--awaited_count_];
  }
}

// The unwinder may have stopped in C code that has no unwind information.
bool EntryFinder::FindBeyondNativeFrames(Entry& entry) {
  if (awaited_count_ == 0) return false;
  entry.address = awaited_[awaited_count_ - 1].entry;
  TakeCalls(entry);
  return memory_.Read(entry.address, entry.frame);
}

bool EntryFinder::MayRunLua(Address native_pc) const {
  if (build_.code.Contains(native_pc)) {
    return build_.interpreter.Contains(native_pc);
  }
  return adapter::ModuleAround(walk_, native_pc).end == 0;
}

bool EntryFinder::FindAbove(Address stack_address, Entry& entry) {
  constexpr size_t kStep = EntryFrame::kAlignment;
  for (Address at = (stack_address + kStep - 1) / kStep * kStep;
       at - stack_address < kMaxBytesBelowEntry; at += kStep) {
    if (!memory_.Read(at, entry.frame)) return false;
    if (!LooksLikeEntry(at, entry.frame) ||
        !memory_.ReadObject(entry.frame.state, entry.state)) {
      continue;
    }
    // It is live if it is on the state's list. Dead ones linger on the stack.
    if (entry.state.entry() == at || FindAwaited(at) != nullptr) {
      entry.address = at;
      return true;
    }
  }
  return false;
}

}  // namespace tickwell::luajit
