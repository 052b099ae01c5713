#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "runtime/adapter/folding.h"
#include "runtime/luajit/adapter.h"
#include "runtime/luajit/calls.h"
#include "runtime/luajit/entries.h"
#include "runtime/luajit/innermost_call.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell::luajit {
namespace {

using Step = CallCursor::Step;

constexpr size_t kCallsSearchedForRelatives = 256;

// A function's callers, and the main thread's, which a coroutine lacks.
void ListRelatives(const Memory& memory, CallCursor callers, Note& note) {
  Address* end = note.relatives;
  const auto add = [&](CallCursor cursor) {
    Call call;
    for (size_t step = 0;
         step < kCallsSearchedForRelatives && cursor.Next(call) == Step::kFound;
         ++step) {
      if (call.kind != Call::Kind::kLua ||
          call.prototype.source != note.prototype.source ||
          std::find(note.relatives, end, call.target) != end) {
        continue;
      }
      // The outermost encloses the most, so it gets the last place.
      if (end != std::end(note.relatives)) ++end;
      end[-1] = call.target;
    }
  };
  add(callers);
  Address address = 0;
  State main;
  if (memory.Read(note.globals + memory.dialect().main_state(), address) &&
      memory.ReadObject(address, main)) {
    add({memory, main, main.base, 0});
  }
}

// Chunks called "=name" may be loaded again and again, with functions that
// differ only in the names that the code around them gives them.
[[gnu::noinline]] uint64_t DigestOfCallersNames(const Memory& memory,
                                                CallCursor callers) {
  constexpr uint32_t kMostConstants = 8;
  Call caller;
  if (callers.Next(caller) != Step::kFound || caller.kind != Call::Kind::kLua)
    return 0;
  const Prototype& prototype = caller.prototype;
  char locals[64];
  const size_t bytes =
      std::min(sizeof(locals),
               caller.target + prototype.total_bytes - prototype.local_names);
  uint64_t digest = memory.Copy(prototype.local_names, locals, bytes)
                        ? HashBytes({locals, bytes})
                        : 0;
  for (uint32_t i = 1;
       i <= std::min(prototype.object_constant_count, kMostConstants); ++i) {
    if (String text; memory.ReadObject(
            memory.Get(prototype.constants - i * sizeof(Address)), text))
      digest = HashValues(digest, text.hash);
  }
  return digest;
}

class ThreadWalker {
 public:
  ThreadWalker(const Adapter& adapter, tw_walk* walk)
      : adapter_(adapter),
        build_(adapter.build),
        walk_(walk),
        memory_(build_.dialect, walk),
        entries_(build_, memory_, walk) {}

  tw_walk_result Run() {
    Entry entry;
    if (!entries_.Next(entry)) return TW_WALK_DONE;
    const size_t leaf_frames = entry.native_index;
    const Address globals = entry.state.globals;
    if (Allocator allocator = {}; walk_->occasion == TW_WALK_IN_HANDLER &&
                                  memory_.Read(globals, allocator) &&
                                  allocator.function == build_.own_allocator) {
      memory_.ReadInPlace(allocator.heap,
                          /*may_be_allocating=*/leaf_frames != 0);
    }
    bool is_whole = AddEntry(entry);
    const bool is_in_trace = trace_.has_value();
    while (is_whole && has_room_ && entries_.Next(entry)) {
      is_whole = AddEntry(entry);
    }

    // A trace calls a foreign function with no frame of LuaJIT's between.
    const bool is_in_foreign_code =
        leaf_frames != 0 &&
        (leaf_is_foreign_ || (is_in_trace && !IsOwn(leaf_frames - 1)));
    FoldOwnFrames(is_in_foreign_code ? 0 : leaf_frames);
    if (walk_->vm_state == TW_STATE_OTHER) {
      walk_->vm_state = StateOf(globals, is_in_trace, is_in_foreign_code);
    }
    return is_whole ? TW_WALK_DONE : TW_WALK_NOT_NOW;
  }

 private:
  bool IsOwn(size_t index) const {
    return build_.code.Contains(walk_->native[index].address);
  }

  // The C library is folded too when it works for LuaJIT, as for math.sin.
  void FoldOwnFrames(size_t leaf_frames) const {
    adapter::FoldFramesIn(walk_, build_.code, leaf_frames);
  }

  uint32_t StateOf(Address globals, bool is_in_trace,
                   bool is_in_foreign_code) const {
    Activity activity = Activity::kInterpreter;
    memory_.Read(globals + memory_.dialect().activity, activity);
    if (activity == Activity::kCollector) return TW_STATE_GC;
    if (activity < Activity::kCollector) return TW_STATE_COMPILER;
    if (activity == Activity::kC || is_in_foreign_code) return adapter_.c_state;
    return is_in_trace ? adapter_.jit_state : adapter_.interpreter_state;
  }

  // Returns false if the stack is being changed.
  bool AddEntry(const Entry& entry) {
    CallCursor calls =
        entry.calls ? *entry.calls
                    : FindInnermostCall(build_, memory_, *walk_, entry, trace_);
    if (entry.frame.result_count >= 0) {
      if (entry.calls) calls.SuggestPc(entry.frame.saved_pc);
      // The last entry gets all that is left, in case one was half made.
      const bool is_last = entry.frame.previous() == 0;
      Call call;
      while (has_room_ && (is_last || !call.is_from_c)) {
        const Step step = calls.Next(call);
        if (step == Step::kTorn) return false;
        if (step == Step::kEnd) break;
        AddCall(call, calls, entry);
      }
    }
    entries_.Suspend(entry, calls);
    return true;
  }

  void AddCall(const Call& call, const CallCursor& callers,
               const Entry& entry) {
    const bool is_lua = call.kind == Call::Kind::kLua;
    const bool is_own_c =
        call.kind == Call::Kind::kC && build_.code.Contains(call.target);
    if (is_leaf_) {
      leaf_is_foreign_ = call.kind == Call::Kind::kC
                             ? !is_own_c
                             : call.target == build_.ffi_call;
      is_leaf_ = false;
    }
    // The stand-alone interpreter's own main function.
    if (is_own_c && callers.is_at_end() && !build_.FindBuiltin(call.target)) {
      return;
    }
    if (call.target != last_target_) {
      last_target_ = call.target;
      id_ = is_lua ? IdOf(call, callers) : call.target;
      if ((call.kind != Call::Kind::kBuiltin || build_.builtins.empty()) &&
          tw_walk_wants_note(walk_, id_) != 0) {
        SendNote(call, callers, entry.state.globals);
      }
    }
    const bool has_lines =
        is_lua && call.prototype.first_line != Prototype::kBuiltinLine;
    const uint32_t line = has_lines ? LineOf(memory_, call) : 0;
    has_room_ = (call.is_compiled
                     ? tw_walk_compiled_frame(walk_, id_, line, entry.address)
                     : tw_walk_frame(walk_, id_, line, entry.address)) != 0;
  }

  // An address alone would pass from a freed function to the next one there.
  uint64_t IdOf(const Call& call, const CallCursor& callers) {
    const Prototype& prototype = call.prototype;
    if (prototype.source != source_address_) {
      source_address_ = prototype.source;
      if (!memory_.ReadObject(source_address_, source_)) source_ = {};
      has_reused_name_ =
          memory_.Get<char>(source_address_ + sizeof(String)) == '=';
    }
    constexpr uint64_t kNoAddressBit = uint64_t{1} << 63;
    return kNoAddressBit |
           HashValues(
               call.target, uint64_t{source_.serial} << 32 | source_.hash,
               uint64_t{prototype.first_line} << 32 | prototype.total_bytes,
               has_reused_name_ ? DigestOfCallersNames(memory_, callers) : 0);
  }

  [[gnu::noinline]] void SendNote(const Call& call, const CallCursor& callers,
                                  Address globals) {
    Note note = {
        .target = call.target, .globals = globals, .dialect = build_.dialect};
    size_t source_bytes = 0;
    if (call.kind == Call::Kind::kLua) {
      note.prototype = call.prototype;
      ListRelatives(memory_, callers, note);
      source_bytes = std::min<size_t>(source_.length, sizeof(note.source));
      memory_.Copy(source_address_ + sizeof(String), note.source, source_bytes);
      if (call.prototype.first_line == Prototype::kBuiltinLine) {
        source_bytes = CompleteName(note.source, source_bytes);
      }
    }
    tw_walk_note(walk_, id_, &note, offsetof(Note, source) + source_bytes);
  }

  // The chunk of a built-in that is written in Lua has the last part of its
  // name.
  size_t CompleteName(std::span<char> name, size_t size) const {
    for (const Builtin& builtin : build_.builtins) {
      const size_t whole = builtin.name.size();
      if (builtin.target == 0 && size < whole && whole <= name.size() &&
          builtin.name.data()[whole - size - 1] == '.' &&
          std::memcmp(builtin.name.data() + whole - size, name.data(), size) ==
              0) {
        std::memcpy(name.data(), builtin.name.data(), whole);
        return whole;
      }
    }
    return size;
  }

  const Adapter& adapter_;
  const Build& build_;
  tw_walk* walk_;
  Memory memory_;
  EntryFinder entries_;
  std::optional<RunningTrace> trace_;
  bool has_room_ = true;
  bool is_leaf_ = true;
  bool leaf_is_foreign_ = false;
  // Neighbouring calls are often alike.
  Address last_target_ = 0;
  uint64_t id_ = 0;
  Address source_address_ = 0;
  String source_ = {};
  bool has_reused_name_ = false;
};

}  // namespace

tw_walk_result WalkThread(void* user, void* /*context*/, tw_walk* walk) {
  return ThreadWalker(*static_cast<const Adapter*>(user), walk).Run();
}

}  // namespace tickwell::luajit
