// Looks into Python's objects, in any build. All of it needs the GIL, and none
// of it leaves an exception set.

#pragma once

#include <string_view>

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/module_support.h"

namespace tickwell::cpython {

template <typename Field = PyObject*>
Field& FieldOf(const void* object, uint32_t offset) {
  return *reinterpret_cast<Field*>(
      reinterpret_cast<Address>(object) +
      GetAdapter().interpreter.layout.InObject(offset));
}

inline PyObject* TypeOf(const PyObject* object) {
  return FieldOf(object, kObjectType);
}

inline std::string_view TypeNameOf(const PyObject* object) {
  return FieldOf<const char*>(TypeOf(object), kTypeName);
}

// Takes a call's new reference, or drops its exception.
inline Reference OrNull(PyObject* result) {
  if (result == nullptr) PyErr_Clear();
  return Reference(result);
}

// These three give null for None too, and accept null.
inline Reference UnlessNone(PyObject* result) {
  Reference object = OrNull(result);
  return object.get() != &_Py_NoneStruct ? std::move(object) : nullptr;
}

inline Reference Attribute(PyObject* object, const char* name) {
  return object != nullptr ? UnlessNone(PyObject_GetAttrString(object, name))
                           : nullptr;
}

inline Reference CallMethod(PyObject* object, const char* name) {
  return object != nullptr
             ? UnlessNone(PyObject_CallMethod(object, name, nullptr))
             : nullptr;
}

inline std::string_view TextOf(PyObject* string) {
  const char* text = PyUnicode_AsUTF8(string);
  if (text == nullptr) PyErr_Clear();
  return text != nullptr ? text : "";
}

// Null outside Context.run.
inline PyObject* EnteredContext() {
  const auto thread = reinterpret_cast<Address>(PyThreadState_Get());
  auto* context = *reinterpret_cast<PyObject**>(
      thread + GetAdapter().interpreter.layout.thread_context);
  return context != nullptr && FieldOf<int>(context, kContextIsEntered) != 0
             ? context
             : nullptr;
}

}  // namespace tickwell::cpython
