// asyncio runs each task inside a contextvars.Context of its own. So a label
// that is entered inside a context belongs to that, and the walker tells which
// context is running. Any other belongs to its thread.

#include <pthread.h>

#include <utility>

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/annotations.h"
#include "runtime/cpython/module_support.h"
#include "runtime/cpython/objects.h"
#include "runtime/cpython/tasks.h"

namespace tickwell::cpython {
namespace {

// Python allocates it, zeroed.
struct LabelObject {
  PyObject head;
  PyObject* key;
  PyObject* value;
  // While it is entered. Holding the context keeps its address from reuse.
  PyObject* slot;  // In `current_labels`.
  PyObject* context;
  PyObject* hidden_value;
  pthread_t thread;
};

// A dict from (context's address or thread, key) to value.
PyObject* current_labels = nullptr;

// While tasks are followed, it holds a dict of its context's labels. A new task
// gets a copy of the context, and so of this.
PyObject* labels_variable = nullptr;
// A dict from a task's address to the labels that have been entered for it.
PyObject* inherited_labels = nullptr;
PyObject* label_type = nullptr;

Reference LabelsOfContext() {
  PyObject* labels = nullptr;
  PyContextVar_Get(labels_variable, nullptr, &labels);
  return OrNull(labels);
}

// A null `value` removes the label. If this fails, it is only not inherited.
void PassOnLabel(const LabelObject& label, PyObject* value) {
  if (label.context == nullptr || label.context != EnteredContext()) return;
  const Reference earlier = LabelsOfContext();
  if (earlier == nullptr && !IsFollowingTasks()) return;
  const Reference labels =
      OrNull(earlier ? PyDict_Copy(earlier.get()) : PyDict_New());
  if (labels == nullptr) return;
  if ((value ? PyDict_SetItem(labels.get(), label.key, value)
             : PyDict_DelItem(labels.get(), label.key)) != 0)
    return PyErr_Clear();
  OrNull(PyContextVar_Set(labels_variable, labels.get()));
}

// A null `value` removes the label. NewLabel has checked and encoded the texts.
tw_status SendLabel(const LabelObject& label, PyObject* context,
                    PyObject* value) {
  const char* key = PyUnicode_AsUTF8(label.key);
  const char* text = value != nullptr ? PyUnicode_AsUTF8(value) : nullptr;
  if (context == nullptr) return tw_thread_set_label(key, text);
  return tw_coroutine_set_label(GetAdapter().vm,
                                reinterpret_cast<Address>(context), key, text);
}

PyObject* NewLabel(PyObject* type, PyObject* arguments, PyObject* keywords) {
  constexpr const char* kNames[] = {"key", "value", nullptr};
  const char* key = nullptr;
  const char* value = nullptr;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "ss:Label", kNames,
                                   &key, &value)) {
    return nullptr;
  }
  Reference object(PyType_GenericAlloc(type, 0));
  if (object == nullptr) return nullptr;
  auto* self = reinterpret_cast<LabelObject*>(object.get());
  self->key = PyUnicode_FromString(key);
  self->value = PyUnicode_FromString(value);
  const bool is_whole = self->key && PyUnicode_AsUTF8(self->key) &&
                        self->value && PyUnicode_AsUTF8(self->value);
  return is_whole ? object.release() : nullptr;
}

PyObject* ApplyLabel(LabelObject* self) {
  if (self->slot != nullptr) {
    return PyErr_Format(PyExc_RuntimeError, "the label is entered already");
  }
  PyObject* context = EnteredContext();
  self->thread = pthread_self();
  Reference slot(Py_BuildValue(
      "kO", context ? reinterpret_cast<Address>(context) : self->thread,
      self->key));
  if (slot == nullptr) return nullptr;
  Reference hidden(Share(PyDict_GetItem(current_labels, slot.get())));
  const tw_status status = SendLabel(*self, context, self->value);
  if (status != TW_OK) return NoneOrRaise(status);
  if (PyDict_SetItem(current_labels, slot.get(), self->value) != 0) {
    SendLabel(*self, context, hidden.get());
    return nullptr;
  }
  self->slot = slot.release();
  self->context = Share(context);
  self->hidden_value = hidden.release();
  return NoneOrRaise(TW_OK);
}

PyObject* EnterLabel(LabelObject* self, PyObject*) {
  PyObject* none = ApplyLabel(self);
  if (none != nullptr) PassOnLabel(*self, self->value);
  return none;
}

// Never raises: it only changes or removes an entry that is there.
void RestoreLabel(LabelObject& label) {
  const Reference slot(std::exchange(label.slot, nullptr));
  const Reference context(std::exchange(label.context, nullptr));
  const Reference hidden(std::exchange(label.hidden_value, nullptr));
  if (slot == nullptr || !PyDict_GetItem(current_labels, slot.get())) return;
  if (hidden != nullptr) {
    PyDict_SetItem(current_labels, slot.get(), hidden.get());
  } else {
    PyDict_DelItem(current_labels, slot.get());
  }
  // No thread can change another's labels.
  if (context != nullptr || label.thread == pthread_self()) {
    SendLabel(label, context.get(), hidden.get());
  }
}

PyObject* ExitLabel(LabelObject* self, PyObject*) {
  PassOnLabel(*self, self->hidden_value);
  RestoreLabel(*self);
  return NoneOrRaise(TW_OK);
}

void DestroyLabel(LabelObject* self) {
  RestoreLabel(*self);
  Py_DecRef(self->key);
  Py_DecRef(self->value);
  FreeObject(&self->head);
}

}  // namespace

PyObject* MakeLabelType() {
  if ((current_labels = PyDict_New()) == nullptr ||
      (inherited_labels = PyDict_New()) == nullptr ||
      (labels_variable = PyContextVar_New("tickwell.labels", nullptr)) ==
          nullptr)
    return nullptr;
  static const PyMethodDef methods[] = {
      {"__enter__", Untyped(EnterLabel), kTakesNothing},
      {"__exit__", Untyped(ExitLabel), kTakesArguments},
      {}};
  label_type =
      MakeType("tickwell.Label", NewLabel, DestroyLabel, methods,
               "Label(key, value)\n--\n\n"
               "Label the samples of this asyncio task, or else of this\n"
               "thread, during a `with` block.");
  return Share(label_type);
}

void InheritLabels(PyObject* task) {
  const Reference labels = label_type != nullptr ? LabelsOfContext() : nullptr;
  const Reference entered = labels != nullptr ? OrNull(PyList_New(0)) : nullptr;
  const Reference address =
      entered != nullptr ? OrNull(PyLong_FromVoidPtr(task)) : nullptr;
  if (address == nullptr ||
      PyDict_SetItem(inherited_labels, address.get(), entered.get()) != 0)
    return PyErr_Clear();
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (ssize_t position = 0;
       PyDict_Next(labels.get(), &position, &key, &value) != 0;) {
    // A task may be given its parent's own context.
    const Reference slot = OrNull(Py_BuildValue("kO", EnteredContext(), key));
    if (slot == nullptr ||
        PyDict_GetItem(current_labels, slot.get()) != nullptr)
      continue;
    const Reference object = OrNull(PyType_GenericAlloc(label_type, 0));
    if (object == nullptr || PyList_Append(entered.get(), object.get()) != 0)
      return PyErr_Clear();
    auto* label = reinterpret_cast<LabelObject*>(object.get());
    label->key = Share(key);
    label->value = Share(value);
    OrNull(ApplyLabel(label));
  }
}

void DropInheritedLabels(PyObject* task) {
  const Reference address =
      label_type != nullptr ? OrNull(PyLong_FromVoidPtr(task)) : nullptr;
  if (address != nullptr &&
      PyDict_GetItem(inherited_labels, address.get()) != nullptr)
    PyDict_DelItem(inherited_labels, address.get());
}

}  // namespace tickwell::cpython
