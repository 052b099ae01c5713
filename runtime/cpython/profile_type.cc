#include "runtime/cpython/profile_type.h"

#include <unistd.h>

#include <climits>
#include <initializer_list>
#include <string_view>

#include "runtime/cpython/module_support.h"
#include "runtime/cpython/tasks.h"

namespace tickwell::cpython {
namespace {

// Python allocates it, zeroed.
struct ProfileObject {
  PyObject head;
  tw_profile_options options;
  PyObject* path;  // Bytes, or null.
  tw_profile* profile;
  pid_t process;  // That entered it, or 0.
};

constexpr int kNotGiven = INT_MIN;

// These two raise when they return false.
bool SetChoice(const char* option, const char* text,
               std::initializer_list<std::string_view> choices,
               uint32_t& value) {
  for (value = 0; value < choices.size(); ++value) {
    if (choices.begin()[value] == text) return true;
  }
  PyErr_Format(PyExc_ValueError, "unknown %s '%s'", option, text);
  return false;
}

bool SetCount(const char* option, int count, uint32_t& value) {
  if (count > 0) {
    value = count;
  } else if (count != kNotGiven) {
    PyErr_Format(PyExc_ValueError, "%s must be positive", option);
    return false;
  }
  return true;
}

// For calls that wait for the collector or for a file.
template <typename Work>
tw_status WithoutGil(Work work) {
  void* thread = PyEval_SaveThread();
  const tw_status status = work();
  PyEval_RestoreThread(thread);
  return status;
}

PyObject* NewProfile(PyObject* type, PyObject* arguments, PyObject* keywords) {
  constexpr const char* kNames[] = {"path",      "hz",       "mode",  "engine",
                                    "max_depth", "timeline", "tasks", nullptr};
  PyObject* path = &_Py_NoneStruct;
  int hz = kNotGiven;
  const char* mode = "cpu";
  const char* engine = "auto";
  int max_depth = kNotGiven;
  int timeline = 1;
  int tasks = 0;
  tw_profile_options options = {.size = sizeof(options)};
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O$issipp:Profile",
                                   kNames, &path, &hz, &mode, &engine,
                                   &max_depth, &timeline, &tasks) ||
      !SetCount("hz", hz, options.frequency_hz) ||
      !SetCount("max_depth", max_depth, options.max_depth) ||
      !SetChoice("mode", mode, {"cpu", "wall"}, options.mode) ||
      !SetChoice("engine", engine, {"auto", "perf", "timer"}, options.engine)) {
    return nullptr;
  }
  if (timeline == 0) options.flags = TW_PROFILE_NO_TIMELINE;
  if (tasks != 0) options.flags |= TW_PROFILE_TASKS;

  Reference object(PyType_GenericAlloc(type, 0));
  if (object == nullptr) return nullptr;
  auto* self = reinterpret_cast<ProfileObject*>(object.get());
  self->options = options;
  if (path != &_Py_NoneStruct && !PyUnicode_FSConverter(path, &self->path)) {
    return nullptr;
  }
  return object.release();
}

void DestroyProfile(ProfileObject* self) {
  tw_profile_free(self->profile);
  Py_DecRef(self->path);
  FreeObject(&self->head);
}

PyObject* RaiseNotStarted() {
  return PyErr_Format(PyExc_RuntimeError,
                      "the profile has not been started; use it in a `with`");
}

PyObject* EnterProfile(ProfileObject* self, PyObject*) {
  if (self->profile != nullptr) {
    return PyErr_Format(PyExc_RuntimeError, "a profile can be used only once");
  }
  const tw_status status = tw_profile_start(&self->options, &self->profile);
  if (status != TW_OK) return NoneOrRaise(status);
  self->process = getpid();
  if ((self->options.flags & TW_PROFILE_TASKS) != 0) FollowTasks();
  return Share(&self->head);
}

PyObject* ExitProfile(ProfileObject* self, PyObject*) {
  if (self->profile == nullptr) return RaiseNotStarted();
  // A forked child that leaves the block must not replace its parent's file.
  const char* path = self->path != nullptr && self->process == getpid()
                         ? PyBytes_AsString(self->path)
                         : nullptr;
  return NoneOrRaise(WithoutGil([&] {
    const tw_status stopped = tw_profile_stop(self->profile);
    if (stopped != TW_OK || path == nullptr) return stopped;
    return tw_profile_save(self->profile, path, nullptr);
  }));
}

PyObject* SaveProfile(ProfileObject* self, PyObject* arguments,
                      PyObject* keywords) {
  constexpr const char* kNames[] = {"path", "format", nullptr};
  PyObject* bytes = nullptr;
  const char* format = nullptr;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&|z:save", kNames,
                                   PyUnicode_FSConverter, &bytes, &format)) {
    return nullptr;
  }
  const Reference owner(bytes);
  if (self->profile == nullptr) return RaiseNotStarted();
  const char* path = PyBytes_AsString(bytes);
  return NoneOrRaise(
      WithoutGil([&] { return tw_profile_save(self->profile, path, format); }));
}

}  // namespace

PyObject* MakeProfileType() {
  static const PyMethodDef methods[] = {
      {"__enter__", Untyped(EnterProfile), kTakesNothing},
      {"__exit__", Untyped(ExitProfile), kTakesArguments},
      {"save", Untyped(SaveProfile), kTakesArguments | kTakesKeywords,
       "save($self, /, path, format=None)\n--\n\n"
       "Write what has been recorded so far: as 'tw', 'folded', 'pprof' or\n"
       "'firefox', or by default as the extension says."},
      {}};
  return MakeType(
      "tickwell.Profile", NewProfile, DestroyProfile, methods,
      "Profile(path=None, *, hz=1000, mode='cpu', engine='auto', "
      "max_depth=1024, timeline=True, tasks=False)\n--\n\n"
      "Sample every thread during a `with` block, and then save to `path`.");
}

}  // namespace tickwell::cpython
