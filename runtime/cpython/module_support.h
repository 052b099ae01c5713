// What the parts of `import tickwell` share. All of it needs the GIL.

#pragma once

#include <memory>

#include "runtime/cpython/python_api.h"
#include "tickwell/tickwell.h"

namespace tickwell::cpython {

struct DropReference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Reference = std::unique_ptr<PyObject, DropReference>;

// Adds a reference, unless `object` is null.
inline PyObject* Share(PyObject* object) {
  Py_IncRef(object);
  return object;
}

inline bool IsFinalizing() {
  return (Py_IsFinalizing != nullptr ? Py_IsFinalizing()
                                     : _Py_IsFinalizing()) != 0;
}

// None, or null with the exception that suits `status`.
inline PyObject* NoneOrRaise(tw_status status) {
  if (status == TW_OK) return Share(&_Py_NoneStruct);
  PyObject* type = status == TW_INVALID_ARGUMENT ? PyExc_ValueError
                   : status == TW_OUT_OF_MEMORY  ? PyExc_MemoryError
                   : status == TW_IO_ERROR       ? PyExc_OSError
                                                 : PyExc_RuntimeError;
  return PyErr_Format(type, "%s", tw_last_error());
}

// The end of every destructor: an object holds a reference to its type.
inline void FreeObject(PyObject* object) {
  const Reference type(object->type);
  PyObject_Free(object);
}

// Python's tables hold functions of every type alike.
template <typename Function>
void* Untyped(Function* function) {
  return reinterpret_cast<void*>(function);
}

// Makes a final class, or raises. `name` and `methods` must last for ever.
template <typename Object>
PyObject* MakeType(const char* name,
                   PyObject* (*make)(PyObject*, PyObject*, PyObject*),
                   void (*destroy)(Object*), const PyMethodDef* methods,
                   const char* doc) {
  const PyType_Slot slots[] = {{kNewSlot, Untyped(make)},
                               {kDestructorSlot, Untyped(destroy)},
                               {kMethodsSlot, methods},
                               {kDocSlot, doc},
                               {}};
  const PyType_Spec spec = {
      .name = name, .basic_size = sizeof(Object), .slots = slots};
  return PyType_FromSpec(&spec);
}

}  // namespace tickwell::cpython
