#include <utility>

#include "runtime/cpython/annotations.h"
#include "runtime/cpython/module_support.h"

namespace tickwell::cpython {
namespace {

// Python allocates it, zeroed.
struct SpanObject {
  PyObject head;
  PyObject* texts;    // A tuple of the name and the detail.
  uint64_t start_ns;  // While it is entered.
};

struct MarkerTexts {
  const char* name = nullptr;
  const char* detail = nullptr;

  bool Parse(PyObject* arguments, PyObject* keywords, const char* format) {
    constexpr const char* kNames[] = {"name", "detail", nullptr};
    return PyArg_ParseTupleAndKeywords(arguments, keywords, format, kNames,
                                       &name, &detail) != 0;
  }
};

PyObject* NewSpan(PyObject* type, PyObject* arguments, PyObject* keywords) {
  MarkerTexts texts;
  if (!texts.Parse(arguments, keywords, "s|z:Span")) return nullptr;
  Reference object(PyType_GenericAlloc(type, 0));
  if (object == nullptr) return nullptr;
  auto* self = reinterpret_cast<SpanObject*>(object.get());
  self->texts = Py_BuildValue("sz", texts.name, texts.detail);
  return self->texts != nullptr ? object.release() : nullptr;
}

PyObject* EnterSpan(SpanObject* self, PyObject*) {
  if (self->start_ns != 0) {
    return PyErr_Format(PyExc_RuntimeError, "the span is entered already");
  }
  self->start_ns = tw_now_ns();
  return NoneOrRaise(TW_OK);
}

PyObject* ExitSpan(SpanObject* self, PyObject*) {
  MarkerTexts texts;
  if (!texts.Parse(self->texts, nullptr, "sz")) return nullptr;
  return NoneOrRaise(tw_marker_add(texts.name, texts.detail,
                                   std::exchange(self->start_ns, 0)));
}

void DestroySpan(SpanObject* self) {
  Py_DecRef(self->texts);
  FreeObject(&self->head);
}

}  // namespace

PyObject* MakeSpanType() {
  static const PyMethodDef methods[] = {
      {"__enter__", Untyped(EnterSpan), kTakesNothing},
      {"__exit__", Untyped(ExitSpan), kTakesArguments},
      {}};
  return MakeType("tickwell.Span", NewSpan, DestroySpan, methods,
                  "Span(name, detail=None)\n--\n\n"
                  "Mark a `with` block on this thread's timeline.");
}

PyObject* Mark(PyObject*, PyObject* arguments, PyObject* keywords) {
  MarkerTexts texts;
  if (!texts.Parse(arguments, keywords, "s|z:mark")) return nullptr;
  return NoneOrRaise(tw_marker_add(texts.name, texts.detail, 0));
}

}  // namespace tickwell::cpython
