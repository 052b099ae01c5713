#include "runtime/cpython/walker.h"

#include <span>

#include "runtime/adapter/folding.h"
#include "runtime/cpython/adapter.h"
#include "runtime/cpython/code_object.h"
#include "runtime/cpython/frame_cursor.h"
#include "runtime/cpython/generated_code.h"
#include "runtime/cpython/thread_states.h"

namespace tickwell::cpython {
namespace {

class ThreadWalker {
 public:
  ThreadWalker(Adapter& adapter, tw_walk* walk)
      : adapter_(adapter),
        walk_(walk),
        memory_(adapter.interpreter, walk,
                walk->occasion != TW_WALK_BLOCKED_THREAD) {}

  tw_walk_result Run() {
    const Address thread = FindThreadState(memory_, *walk_);
    if (thread == 0) return TW_WALK_DONE;
    FrameCursor cursor(memory_, thread);
    // Python's start and end have nothing to show but its native frames.
    if (!cursor.has_frames()) return TW_WALK_DONE;
    if (walk_->vm_state == TW_STATE_OTHER) walk_->vm_state = StateOf(thread);
    // An asyncio task's labels are kept under its context.
    const Address context =
        memory_.Get(thread + memory_.layout().thread_context);
    if (context != 0) tw_walk_coroutine(walk_, context);
    if (memory_.layout().minor_version >= kFirstVersionWithTrampolines)
      PassGeneratedCode(adapter_, memory_, cursor, walk_);
    if (AddCalls(cursor) == Outcome::kTorn) return TW_WALK_NOT_NOW;
    adapter::FoldFramesIn(walk_, adapter_.interpreter.module);
    return TW_WALK_DONE;
  }

  tw_walk_result Run(const SuspendedTask& task) {
    if (task.labels != 0) tw_walk_coroutine(walk_, task.labels);
    for (size_t i = task.calls.size(); i-- > 0;) {
      const Outcome outcome = Add(task.calls[i]);
      if (outcome == Outcome::kTorn) return TW_WALK_NOT_NOW;
      if (outcome == Outcome::kFull) break;
    }
    return TW_WALK_DONE;
  }

 private:
  enum class Outcome { kAdded, kFull, kTorn };

  static constexpr uint32_t kFirstVersionWithTrampolines = 12;
  // Calls are listed some way ahead, so that their cache misses overlap.
  static constexpr size_t kBatch = 16;
  // Garbage may form a cycle of frames that add nothing to the sample.
  static constexpr size_t kMaxUnstartedInARow = 64;

  uint32_t StateOf(Address thread) const {
    if (!HoldsGil(memory_, thread)) return adapter_.state_without_gil;
    return IsCollecting(memory_, thread) ? TW_STATE_GC : TW_STATE_SCRIPT;
  }

  Outcome AddCalls(FrameCursor& cursor) {
    Call calls[kBatch];
    size_t count = kBatch;
    while (count == kBatch) {
      for (count = 0; count < kBatch && cursor.Next(calls[count]); ++count) {
        adapter_.cache.Prefetch(calls[count].code, calls[count].instruction);
      }
      for (const Call& call : std::span(calls, count)) {
        const Outcome outcome = Add(call);
        if (outcome != Outcome::kAdded) return outcome;
      }
    }
    return cursor.is_torn() ? Outcome::kTorn : Outcome::kAdded;
  }

  Outcome Add(const Call& call) {
    // Recursion repeats the last call.
    if (!line_ || call.code != last_.code ||
        call.instruction != last_.instruction) {
      id_ = adapter_.interpreter.is_elsewhere ? Fingerprint(call)
                                              : adapter_.cache.IdOf(call.code);
      if (id_ == 0) return Outcome::kTorn;
      line_ = adapter_.cache.FindLine(id_, call.instruction);
      if (!line_ || tw_walk_wants_note(walk_, id_) != 0)
        line_ = Learn(call, id_);
      if (!line_) return Outcome::kTorn;
    }
    last_ = {call.code, call.instruction,
             call.place != 0 ? call.place : GuessPlace(), call.frame};
    if (*line_ == CodeObject::kNotStarted &&
        walk_->occasion != TW_WALK_SUSPENDED_TASK) {
      return ++unstarted_ < kMaxUnstartedInARow ? Outcome::kAdded
                                                : Outcome::kTorn;
    }
    unstarted_ = 0;
    return tw_walk_frame(walk_, id_, *line_, last_.place) != 0 ? Outcome::kAdded
                                                               : Outcome::kFull;
  }

  [[gnu::noinline]] uint64_t Fingerprint(const Call& call) const {
    const std::optional<CodeObject> code = CodeObject::Read(memory_, call.code);
    return code ? code->Fingerprint() : 0;
  }

  [[gnu::noinline]] std::optional<uint32_t> Learn(const Call& call,
                                                  uint64_t id) {
    const std::optional<CodeObject> code = CodeObject::Read(memory_, call.code);
    if (!code) return std::nullopt;
    const std::optional<uint32_t> line = code->LineAt(call.instruction);
    if (!line) return std::nullopt;
    adapter_.cache.KeepLine(id, call.instruction, *line);
    if (tw_walk_wants_note(walk_, id) != 0) code->SendNote(walk_, id);
    return line;
  }

  // The nearest of the interpreter's own frames.
  Address GuessPlace() const {
    for (size_t i = 0; i < walk_->native_count; ++i) {
      const Address place = walk_->native[i].stack_address;
      if (place >= last_.place && IsOwn(i)) return place;
    }
    return 0;
  }

  bool IsOwn(size_t i) const {
    return adapter_.interpreter.module.Contains(walk_->native[i].address);
  }

  Adapter& adapter_;
  tw_walk* walk_;
  const Memory memory_;
  Call last_ = {};
  uint64_t id_ = 0;
  std::optional<uint32_t> line_;
  size_t unstarted_ = 0;
};

}  // namespace

tw_walk_result WalkThread(void* user, void* context, tw_walk* walk) {
  ThreadWalker walker(*static_cast<Adapter*>(user), walk);
  return walk->occasion == TW_WALK_SUSPENDED_TASK
             ? walker.Run(*static_cast<const SuspendedTask*>(context))
             : walker.Run();
}

}  // namespace tickwell::cpython
