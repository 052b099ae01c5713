#include "runtime/cpython/awaits.h"

#include <atomic>

#include "runtime/cpython/objects.h"

namespace tickwell::cpython {
namespace {

constexpr int kDeepestGathering = 16;

// Coroutines and generators of every kind hold their frame at one offset. Their
// type's size ends before it or, from 3.14, before its variables.
uint32_t FindFrameOffset(const Memory& memory, PyObject* coroutine) {
  static constinit std::atomic<uint32_t> known = 0;
  if (known != 0) return known;
  const Layout& layout = memory.layout();
  const auto code =
      reinterpret_cast<Address>(Attribute(coroutine, "cr_code").get());
  const auto size = FieldOf<uint32_t>(&PyCoro_Type, kTypeBasicSize);
  for (const uint32_t offset : {size - layout.frame_values, size}) {
    const Address frame = reinterpret_cast<Address>(coroutine) + offset;
    if (Untagged(memory.Get(frame + layout.frame_code)) == code)
      return known = offset;
  }
  return 0;
}

// Null unless it has a frame.
const char* NameOfAwaitedField(const PyObject* object) {
  const PyObject* type = TypeOf(object);
  if (type == &PyCoro_Type) return "cr_await";
  return type == &PyGen_Type        ? "gi_yieldfrom"
         : type == &PyAsyncGen_Type ? "ag_await"
                                    : nullptr;
}

// These stand for the coroutine or generator that is their first field.
bool IsWrapper(const PyObject* object) {
  const std::string_view name = TypeNameOf(object);
  return name == "coroutine_wrapper" || name == "async_generator_asend" ||
         name == "async_generator_athrow" || name == "anext_awaitable";
}

class AwaitReporter {
 public:
  AwaitReporter(PyObject* task, PyObject* task_type)
      : task_(task), task_type_(task_type) {}

  // Returns whether it is a task, or a gathering.
  bool Add(PyObject* future, int depth = 0) const {
    if (PyType_IsSubtype(TypeOf(future), task_type_) != 0) {
      if (CallMethod(future, "done").get() != &_Py_TrueStruct)
        tw_task_await(task_, future);
      return true;
    }
    if (TypeNameOf(future) != "_GatheringFuture" || depth == kDeepestGathering)
      return false;
    AddEach(Attribute(future, "_children").get(), depth + 1);
    return true;
  }

  void AddEach(PyObject* futures, int depth = 0) const {
    const Reference iterator =
        futures != nullptr ? OrNull(PyObject_GetIter(futures)) : nullptr;
    if (iterator == nullptr) return;
    while (const Reference future = OrNull(PyIter_Next(iterator.get())))
      Add(future.get(), depth);
  }

 private:
  PyObject* task_;
  PyObject* task_type_;
};

}  // namespace

std::span<const Call> ListAwaitingCalls(PyObject* coroutine,
                                        std::span<Call> room) {
  const Memory memory(GetAdapter().interpreter, Memory::Trusted());
  const uint32_t frame_offset = FindFrameOffset(memory, coroutine);
  size_t count = 0;
  for (Reference next(Share(coroutine));
       frame_offset != 0 && next != nullptr && count < room.size();) {
    if (const char* awaited = NameOfAwaitedField(next.get())) {
      room[count++] = FrameCursor::CallIn(
          memory, reinterpret_cast<Address>(next.get()) + frame_offset);
      next = Attribute(next.get(), awaited);
    } else {
      next.reset(IsWrapper(next.get())
                     ? Share(FieldOf(next.get(), kObjectFirstField))
                     : nullptr);
    }
  }
  return room.first(count);
}

void ReportAwaitedTasks(PyObject* task, PyObject* task_type, PyObject* future,
                        const Call& call) {
  const AwaitReporter reporter(task, task_type);
  if (reporter.Add(future)) return;
  // These wait on a plain future, and have their tasks in their first variable.
  const auto* code = reinterpret_cast<const PyObject*>(call.code);
  const std::string_view file = TextOf(FieldOf(code, kCodeFileName));
  if (!file.ends_with("/asyncio/tasks.py") &&
      !file.ends_with("/asyncio/taskgroups.py"))
    return;
  const std::string_view name = TextOf(FieldOf(code, kCodeQualifiedName));
  const bool is_group =
      name == "TaskGroup.__aexit__" || name == "TaskGroup._aexit";
  if (!is_group && name != "_wait" && name != "wait_for") return;
  auto* first =
      reinterpret_cast<PyObject*>(Untagged(*reinterpret_cast<const Address*>(
          call.frame + GetAdapter().interpreter.layout.frame_values)));
  if (first == nullptr) return;
  if (is_group) return reporter.AddEach(Attribute(first, "_tasks").get());
  if (!reporter.Add(first) && TypeNameOf(first) == "set")
    reporter.AddEach(first);
}

}  // namespace tickwell::cpython
