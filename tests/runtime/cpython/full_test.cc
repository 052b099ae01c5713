// The checks that are slow, or need Python's headers.

#include <bit>

#include "runtime/cpython/interpreter.h"
#include "tests/runtime/cpython/python.h"

namespace tickwell::testing {
namespace {

TEST_F(PythonTest, KnownSharesOnPerf) { ExpectKnownShares("perf", 10, 0.02); }
TEST_F(PythonTest, KnownSharesOnTimer) { ExpectKnownShares("timer", 20, 0.02); }

// Numbers of ours, each with the C expression that should equal it.
std::vector<std::pair<uint32_t, std::string>> Claims(
    const cpython::Layout& layout) {
  using namespace cpython;
  const bool is_3_13 = layout.minor_version >= 13;
  const auto bits = [&](StringState state) {
    return std::bit_cast<uint32_t>(state)
           << (layout.is_free_threaded() ? 6 : 0);
  };
  return {
      {layout.is_free_threaded() ? kAbsent : kObjectReferences,
       "AT(PyObject, ob_refcnt)"},
      {layout.InObject(kObjectType), "AT(PyObject, ob_type)"},
      {layout.InObject(kObjectSize), "AT(PyVarObject, ob_size)"},
      {layout.InObject(kObjectSize), "AT(PyASCIIObject, length)"},
      {layout.InObject(kTypeBasicSize), "AT(PyTypeObject, tp_basicsize)"},
      {layout.InObject(kTypeDestructor), "AT(PyTypeObject, tp_dealloc)"},
      {layout.InObject(kTypeName), "AT(PyTypeObject, tp_name)"},
      {layout.InObject(kTypeAsyncMethods), "AT(PyTypeObject, tp_as_async)"},
      {layout.InObject(kTypeMethods), "AT(PyTypeObject, tp_methods)"},
      {layout.InObject(kTypeFinalizer), "AT(PyTypeObject, tp_finalize)"},
      {layout.InObject(kObjectFirstField), "sizeof(PyObject)"},
      {layout.InObject(kBytesData), "AT(PyBytesObject, ob_sval)"},
      {layout.InObject(kStringState), "AT(PyASCIIObject, state)"},
      {bits({.character_bytes = 7}), "BITS(PyASCIIObject, state, .kind = 7)"},
      {bits({.is_compact = 1}), "BITS(PyASCIIObject, state, .compact = 1)"},
      {bits({.is_ascii = 1}), "BITS(PyASCIIObject, state, .ascii = 1)"},
      {layout.InObject(kContextIsEntered), "AT(PyContext, ctx_entered)"},
      {layout.thread_context, "AT(PyThreadState, context)"},
      {kThreadNext, "AT(PyThreadState, next)"},
      {kThreadInterpreter, "AT(PyThreadState, interp)"},
      {kFrameInstruction,
       is_3_13 ? "AT(Frame, instr_ptr)" : "AT(Frame, prev_instr)"},
      {layout.frame_bytecode_copy, "AT(Frame, tlbc_index)"},
      {layout.code_bytecode_copies, "AT(PyCodeObject, co_tlbc)"},
      {layout.frame_values, "AT(Frame, localsplus)"},
      {layout.InObject(kCodeFileName), "AT(PyCodeObject, co_filename)"},
      {layout.InObject(kCodeQualifiedName), "AT(PyCodeObject, co_qualname)"},
      {layout.InObject(kCodeLineTable), "AT(PyCodeObject, co_linetable)"},
      {kInstructionBytes, "sizeof(_Py_CODEUNIT)"},
      {layout.frame_is_entry == kAbsent ? kOwnedByNativeStack : kAbsent,
       layout.minor_version >= 14 ? "FRAME_OWNED_BY_INTERPRETER"
                                  : "FRAME_OWNED_BY_CSTACK"},
      {layout.thread_status != kAbsent ? kThreadIsActive : kAbsent,
       "BITS(PyThreadState, _status, .active = 1)"},
      {layout.runtime_interpreters, "AT(_PyRuntimeState, interpreters.head)"},
      {layout.runtime_gil_holder,
       "AT(_PyRuntimeState, gilstate.tstate_current)"},
      {layout.interpreter_next, "AT(PyInterpreterState, next)"},
      {layout.interpreter_threads, "AT(PyInterpreterState, threads.head)"},
      {layout.interpreter_is_collecting,
       "AT(PyInterpreterState, gc.collecting)"},
      {layout.thread_status, "AT(PyThreadState, _status)"},
      {layout.thread_native_id, "AT(PyThreadState, native_thread_id)"},
      {layout.thread_loop, "AT(PyThreadState, cframe)"},
      {layout.loop_frame, "AT(_PyCFrame, current_frame)"},
      {layout.loop_previous, "AT(_PyCFrame, previous)"},
      {layout.thread_frame, "AT(PyThreadState, current_frame)"},
      {layout.frame_code,
       is_3_13 ? "AT(Frame, f_executable)" : "AT(Frame, f_code)"},
      {layout.frame_function, layout.minor_version == 11
                                  ? "AT(Frame, f_func)"
                                  : "AT(Frame, f_funcobj)"},
      {layout.frame_previous, "AT(Frame, previous)"},
      {layout.frame_is_entry, "AT(Frame, is_entry)"},
      {layout.frame_owner, "AT(Frame, owner)"},
      {layout.code_first_line, "AT(PyCodeObject, co_firstlineno)"},
      {layout.code_first_traceable, "AT(PyCodeObject, _co_firsttraceable)"},
      {layout.code_instructions, "AT(PyCodeObject, co_code_adaptive)"},
      {layout.ascii_string_bytes, "sizeof(PyASCIIObject)"},
      {layout.compact_string_bytes, "AT(PyUnicodeObject, data)"},
      {layout.compact_string_bytes, "sizeof(PyCompactUnicodeObject)"}};
}

constexpr char kCheckStart[] = R"(
#define Py_BUILD_CORE 1
#include <Python.h>
#include <internal/pycore_context.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif
#include <stddef.h>
typedef _PyInterpreterFrame Frame;
#define AT offsetof
#define BITS(type, field, set) *(uint32_t*)&((type){.field = {set}}).field
#define CHECK(ours, theirs) \
  if (ours != theirs) printf("%s is %zu\n", #theirs, (size_t)theirs);
int main(void) {
)";

TEST_F(PythonTest, LayoutAgreesWithTheHeaders) {
  std::istringstream facts(Python({"-c", R"(
import ctypes, sys
print(sys.hexversion, *(ctypes.c_uint64 * 128).in_dll(ctypes.pythonapi, "_PyRuntime")))"})
                               .out);
  uint64_t version = 0;
  cpython::PublishedWords words = {};
  facts >> version;
  for (uint64_t& word : words) facts >> word;
  const std::optional<cpython::Layout> layout =
      cpython::LayoutOfRelease(version, words);
  ASSERT_TRUE(layout);
  std::string check = kCheckStart;
  for (const auto& [ours, theirs] : Claims(*layout)) {
    if (ours == cpython::kAbsent) continue;
    check += "CHECK(" + std::to_string(ours) + ", " + theirs + ")\n";
  }
  const std::string headers =
      Python({"-c", "import sysconfig as s; print(end=s.get_path('include'))"})
          .out;
  const Outcome built =
      RunProgram({"gcc", "-I" + headers, scratch_.Write("check.c", check + "}"),
                  "-o", scratch_.Path("check")});
  ASSERT_EQ(built.exit_code, 0) << built.err;
  const Outcome checked = RunProgram({scratch_.Path("check")});
  EXPECT_EQ(checked.exit_code, 0);
  EXPECT_EQ(checked.out, "");
}

}  // namespace
}  // namespace tickwell::testing
