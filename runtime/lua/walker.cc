#include "runtime/lua/walker.h"

#include <algorithm>
#include <atomic>
#include <string_view>

#include "runtime/lua/calls.h"
#include "runtime/lua/live_pc.h"
#include "runtime/lua/main_heap.h"
#include "runtime/lua/native_anchors.h"
#include "runtime/lua/note.h"
#include "runtime/lua/state_finder.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell::lua {
namespace {

constexpr size_t kCallsSearchedForCallers = 8192;

// Stands for a chunk's name, whose address may be reused for another.
uint64_t DigestOfSource(const Heap& memory, const Text& source) {
  char ends[2][40];  // A shorter one has its hash.
  if (source.length <= sizeof(ends[0])) return source.hash;
  if (!memory.Read(source.start, ends[0]) ||
      !memory.Read(source.start + source.length - sizeof(ends[1]), ends[1])) {
    return 0;
  }
  return HashBytes({ends[0], sizeof(ends)}, source.length);
}

// Chunks called "=name" may be loaded again and again, with functions that
// differ only in the names that the code around them gives them.
[[gnu::noinline]] uint64_t DigestOfCallersNames(const Heap& memory,
                                                CallCursor callers) {
  constexpr uint32_t kMostNames = 8;
  Activation caller;
  if (callers.Next(caller) != CallCursor::Step::kFound || caller.is_c) return 0;
  const Prototype& prototype = callers.prototype();
  uint64_t digest = 0;
  const auto add = [&](Address string) {
    if (Text text; memory.ReadText(string, text))
      digest = HashValues(digest, text.hash);
  };
  for (size_t i = 0; i < std::min(prototype.local_count, kMostNames); ++i)
    add(memory.Get(prototype.locals + i * sizeof(LocalVariable)));
  for (size_t i = 0; i < std::min(prototype.constant_count, kMostNames); ++i) {
    if (Value value;
        memory.ReadValue(prototype.constants + i * sizeof(Value), value) &&
        value.tag == Tag::kShortString)
      add(value.pointer);
  }
  return digest;
}

void CopySource(const Heap& memory, Note& note) {
  Text source;
  if (!memory.ReadText(note.source_string, source)) return;
  const size_t bytes = std::min(source.length, Note::kMaxSourceBytes);
  if (memory.Copy(source.start, note.source, bytes)) note.source_bytes = bytes;
}

void ListCallers(CallCursor cursor, Note& note) {
  size_t count = 0;
  Activation caller;
  for (size_t step = 0; step < kCallsSearchedForCallers &&
                        cursor.Next(caller) == CallCursor::Step::kFound;
       ++step) {
    Address* const end = note.callers + count;
    if (caller.is_c || std::find(note.callers, end, caller.target) != end) {
      continue;
    }
    // The last slot ends up with the outermost, which encloses the most.
    count = std::min(count + 1, Note::kMaxCallers);
    note.callers[count - 1] = caller.target;
  }
}

constinit std::atomic<bool> labels_are_used = false;

class StateWalker {
 public:
  StateWalker(const Interpreter& interpreter, const Heap& memory, Address state,
              tw_walk* walk)
      : interpreter_(interpreter),
        walk_(walk),
        memory_(memory),
        chain_(memory_, state, interpreter.code),
        cursor_(memory_, chain_),
        anchors_(interpreter, walk) {}

  tw_walk_result Run() {
    Activation call;
    CallCursor::Step step = CallCursor::Step::kEnd;
    while ((step = cursor_.Next(call)) == CallCursor::Step::kFound) {
      if (is_leaf_ && IsOverwritten(call)) continue;
      const Address place = anchors_.Place(call);
      const bool has_room = call.is_c ? AddC(call, place) : AddLua(call, place);
      is_leaf_ = false;
      if (!has_room) break;
    }
    anchors_.FoldInterpreter();
    if (step == CallCursor::Step::kTorn) return TW_WALK_NOT_NOW;
    for (size_t i = chain_.length; labels_are_used && i-- > 0;) {
      tw_walk_coroutine(walk_, chain_.states[i]);
    }
    if (chain_.length == 0) return TW_WALK_DONE;
    if (Globals globals; interpreter_.dialect == &kLinkedDialect &&
                         memory_.Read(chain_.globals, globals) &&
                         globals.IsCollecting())
      walk_->vm_state = TW_STATE_GC;
    if (walk_->vm_state == TW_STATE_OTHER) walk_->vm_state = TW_STATE_SCRIPT;
    return TW_WALK_DONE;
  }

 private:
  // A returning C function's slot gets its result's value before its type.
  bool IsOverwritten(const Activation& call) const {
    return call.is_c && !interpreter_.code.Contains(call.target) &&
           adapter::ModuleAround(walk_, call.target).end == 0;
  }

  bool AddC(const Activation& call, Address place) {
    const bool is_builtin = interpreter_.FindBuiltin(call.target) != nullptr;
    // The stand-alone interpreter's own main function.
    if (!is_builtin && call.is_outermost &&
        interpreter_.code.Contains(call.target)) {
      return true;
    }
    if (!is_builtin && tw_walk_wants_note(walk_, call.target) != 0) {
      SendNote(call.target, call);
    }
    return tw_walk_frame(walk_, call.target, 0, place) != 0;
  }

  bool AddLua(const Activation& call, Address place) {
    const Prototype& prototype = cursor_.prototype();
    if (call.target != last_prototype_) {
      last_prototype_ = call.target;
      id_ = IdOf(call.target, prototype);
      if (tw_walk_wants_note(walk_, id_) != 0) SendNote(id_, call);
    }
    Address pc = 0;
    if (is_leaf_ && anchors_.loop() != nullptr) {
      pc = FindLivePc(memory_, *walk_, *anchors_.loop(), prototype);
    }
    if (pc == 0) pc = call.pc;
    if (pc != last_pc_) line_ = LineAt(memory_, prototype, pc);
    last_pc_ = pc;
    return tw_walk_frame(walk_, id_, line_, place) != 0;
  }

  uint64_t IdOf(Address address, const Prototype& prototype) {
    if (prototype.source != last_source_) {
      last_source_ = prototype.source;
      Text source = {};
      memory_.ReadText(prototype.source, source);
      source_digest_ = DigestOfSource(memory_, source);
      has_reused_name_ = memory_.Get<char>(source.start) == '=';
    }
    // The top bit keeps it apart from C functions, whose id is their address.
    return uint64_t{1} << 63 |
           HashValues(
               address, prototype.code, source_digest_,
               uint64_t{prototype.first_line} << 32 | prototype.code_count,
               has_reused_name_ ? DigestOfCallersNames(memory_, cursor_) : 0);
  }

  [[gnu::noinline]] void SendNote(uint64_t id, const Activation& call) {
    Note note = {.target = call.target,
                 .is_c = call.is_c,
                 .minor_version = memory_.dialect().minor_version,
                 .globals = chain_.globals};
    if (!call.is_c) {
      note.first_line = cursor_.prototype().first_line;
      note.source_string = cursor_.prototype().source;
      CopySource(memory_, note);
      ListCallers(cursor_, note);
    }
    tw_walk_note(walk_, id, &note, offsetof(Note, source) + note.source_bytes);
  }

  const Interpreter& interpreter_;
  tw_walk* walk_;
  const Heap& memory_;
  const ResumeChain chain_;
  CallCursor cursor_;
  NativeAnchors anchors_;
  bool is_leaf_ = true;
  // Neighbouring calls are often alike.
  Address last_prototype_ = 0;
  uint64_t id_ = 0;
  Address last_source_ = 0;
  uint64_t source_digest_ = 0;
  bool has_reused_name_ = false;
  Address last_pc_ = 0;
  uint32_t line_ = 0;
};

// By thread id. Two threads that share one only search more often.
constinit adapter::ThreadHints hints_of_threads[1024];

}  // namespace

void ReportCoroutinesFromNowOn() { labels_are_used = true; }

tw_walk_result WalkState(void* user, void* context, tw_walk* walk) {
  // Room for a protected call above frames that could not be unwound.
  constexpr size_t kUnseenStackBytes = 64 << 10;
  const auto& interpreter = *static_cast<const Interpreter*>(user);
  adapter::ThreadHints& hints =
      hints_of_threads[walk->thread_id % std::size(hints_of_threads)];
  const std::span frames(walk->native, walk->native_count);
  const auto is_own = [&](const tw_native_frame& frame) {
    return interpreter.code.Contains(frame.address);
  };
  if (context == nullptr &&
      (frames.empty() ||
       (hints.state == 0 && std::ranges::none_of(frames, is_own))))
    return TW_WALK_DONE;
  const Heap heap(*interpreter.dialect, walk,
                  ReadableMainHeap(interpreter.heap_start, walk));
  const Address state =
      context != nullptr
          ? reinterpret_cast<Address>(context)
          : FindRunningState(
                interpreter, heap,
                {.stack = {frames.front().stack_address,
                           frames.back().stack_address + kUnseenStackBytes},
                 .hints = hints},
                walk);
  return state != 0 ? StateWalker(interpreter, heap, state, walk).Run()
                    : TW_WALK_DONE;
}

}  // namespace tickwell::lua
