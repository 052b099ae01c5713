// The part of CPython's C interface that is used, so that a build needs no
// headers. Every symbol is weak: the library must load into any version, if
// only to say that it does not know it.

#pragma once

#include <sys/types.h>

extern "C" {

struct PyObject {
  ssize_t references;
  PyObject* type;
};

struct PyMethodDef {
  const char* name;
  void* function;
  int flags;
  const char* doc;
};
inline constexpr int kTakesArguments = 1;
inline constexpr int kTakesKeywords = 2;
inline constexpr int kTakesNothing = 4;

struct PyModuleDef {
  PyObject head = {.references = 1};
  void* private_fields[3];
  const char* name;
  const char* doc;
  ssize_t state_bytes;
  const PyMethodDef* methods;
  void* slots_and_hooks[4];
};
inline constexpr int kStableAbiVersion = 3;

struct PyType_Slot {
  int slot;
  const void* value;
};
inline constexpr int kDestructorSlot = 52;
inline constexpr int kDocSlot = 56;
inline constexpr int kMethodsSlot = 64;
inline constexpr int kNewSlot = 65;

struct PyType_Spec {
  const char* name;
  int basic_size;
  int item_size;
  unsigned flags;
  const PyType_Slot* slots;
};

struct PyMemAllocatorEx {
  void* context;
  void* (*allocate)(void* context, size_t bytes);
  void* (*allocate_zeroed)(void* context, size_t count, size_t size);
  void* (*reallocate)(void* context, void* block, size_t bytes);
  void (*release)(void* context, void* block);
};
inline constexpr int kRawDomain = 0;
inline constexpr int kMemoryDomain = 1;
inline constexpr int kObjectDomain = 2;

struct PyAsyncMethods {
  void* others[3];
  int (*send)(PyObject* coroutine, PyObject* value, PyObject** result);
};
inline constexpr int kHasYielded = 1;  // From `send`.

[[gnu::weak]] extern const unsigned long Py_Version;  // From 3.11.
[[gnu::weak]] extern char _PyRuntime[];
[[gnu::weak]] extern char PyCode_Type[];
[[gnu::weak]] extern PyObject PyAsyncGen_Type;
[[gnu::weak]] extern PyObject PyCoro_Type;
[[gnu::weak]] extern PyObject PyGen_Type;
[[gnu::weak]] extern PyObject _Py_TrueStruct;
[[gnu::weak]] extern PyObject _Py_NoneStruct;
[[gnu::weak]] extern PyObject* PyExc_ImportError;
[[gnu::weak]] extern PyObject* PyExc_MemoryError;
[[gnu::weak]] extern PyObject* PyExc_OSError;
[[gnu::weak]] extern PyObject* PyExc_RuntimeError;
[[gnu::weak]] extern PyObject* PyExc_ValueError;

[[gnu::weak]] const char* Py_GetVersion();
[[gnu::weak]] void Py_IncRef(PyObject* object);
[[gnu::weak]] void Py_DecRef(PyObject* object);
[[gnu::weak]] int Py_IsFinalizing();   // From 3.13.
[[gnu::weak]] int _Py_IsFinalizing();  // Before that.
[[gnu::weak]] PyObject* Py_BuildValue(const char* format, ...);
[[gnu::weak]] int PyArg_ParseTupleAndKeywords(PyObject* arguments,
                                              PyObject* keywords,
                                              const char* format,
                                              const char* const* names, ...);
[[gnu::weak]] char* PyBytes_AsString(PyObject* bytes);
[[gnu::weak]] int PyContextVar_Get(PyObject* variable, PyObject* fallback,
                                   PyObject** value);
[[gnu::weak]] PyObject* PyContextVar_New(const char* name, PyObject* fallback);
[[gnu::weak]] PyObject* PyContextVar_Set(PyObject* variable, PyObject* value);
[[gnu::weak]] PyObject* PyDict_Copy(PyObject* dict);
[[gnu::weak]] int PyDict_DelItem(PyObject* dict, PyObject* key);
[[gnu::weak]] PyObject* PyDict_GetItem(PyObject* dict, PyObject* key);
[[gnu::weak]] PyObject* PyDict_GetItemString(PyObject* dict, const char* key);
[[gnu::weak]] int PyDict_Next(PyObject* dict, ssize_t* position, PyObject** key,
                              PyObject** value);
[[gnu::weak]] PyObject* PyDict_New();
[[gnu::weak]] int PyDict_SetItem(PyObject* dict, PyObject* key,
                                 PyObject* value);
[[gnu::weak]] void PyErr_Clear();
[[gnu::weak]] void PyErr_Fetch(PyObject** type, PyObject** value,
                               PyObject** traceback);
[[gnu::weak]] void PyErr_Restore(PyObject* type, PyObject* value,
                                 PyObject* traceback);
[[gnu::weak]] PyObject* PyErr_Format(PyObject* type, const char* format, ...);
[[gnu::weak]] void* PyEval_SaveThread();
[[gnu::weak]] void PyEval_RestoreThread(void* thread);
// Only reads a thread-specific value, so it is signal-safe.
[[gnu::weak]] void* PyGILState_GetThisThreadState();
[[gnu::weak]] PyObject* PyImport_GetModuleDict();
[[gnu::weak]] void* PyInterpreterState_Main();
[[gnu::weak]] PyObject* PyIter_Next(PyObject* iterator);
[[gnu::weak]] int PyList_Append(PyObject* list, PyObject* item);
[[gnu::weak]] PyObject* PyList_New(ssize_t size);
[[gnu::weak]] PyObject* PyLong_FromVoidPtr(void* address);
[[gnu::weak]] void PyMem_GetAllocator(int domain, PyMemAllocatorEx* allocator);
[[gnu::weak]] void PyMem_SetAllocator(int domain, PyMemAllocatorEx* allocator);
[[gnu::weak]] int PyModule_AddType(PyObject* module, PyObject* type);
[[gnu::weak]] PyObject* PyModule_Create2(PyModuleDef* definition, int version);
[[gnu::weak]] PyObject* PyObject_CallMethod(PyObject* object, const char* name,
                                            const char* format, ...);
[[gnu::weak]] void PyObject_Free(void* memory);
[[gnu::weak]] PyObject* PyObject_GetAttrString(PyObject* object,
                                               const char* name);
[[gnu::weak]] PyObject* PyObject_GetIter(PyObject* object);
[[gnu::weak]] void* PyThreadState_Get();
[[gnu::weak]] PyObject* PyType_FromSpec(const PyType_Spec* spec);
[[gnu::weak]] PyObject* PyType_GenericAlloc(PyObject* type, ssize_t items);
[[gnu::weak]] int PyType_IsSubtype(PyObject* type, PyObject* base);
[[gnu::weak]] const char* PyUnicode_AsUTF8(PyObject* text);
[[gnu::weak]] int PyUnicode_CompareWithASCIIString(PyObject* text,
                                                   const char* other);
[[gnu::weak]] PyObject* PyUnicode_FromString(const char* text);
[[gnu::weak]] int PyUnicode_FSConverter(PyObject* path, void* bytes);

}  // extern "C"
