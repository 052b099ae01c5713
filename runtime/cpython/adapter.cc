#include "runtime/cpython/adapter.h"

#include <cstdio>

#include "runtime/cpython/allocations.h"
#include "runtime/cpython/code_object.h"
#include "runtime/cpython/fork_warning.h"
#include "runtime/cpython/gil.h"
#include "runtime/cpython/tasks.h"
#include "runtime/cpython/thread_names.h"
#include "runtime/cpython/walker.h"
#include "runtime/include/preload_protocol.h"

namespace tickwell::cpython {
namespace {

constinit Adapter the_adapter = {};

using Destructor = void (*)(void* object);
Destructor pythons_code_destructor = nullptr;

void DestroyCode(void* code) {
  the_adapter.cache.Retire(reinterpret_cast<Address>(code));
  pythons_code_destructor(code);
}

// Python has watchers for this from 3.12 only, and only once it has started.
void WatchForFreedCode() {
  auto* slot = reinterpret_cast<Destructor*>(
      the_adapter.interpreter.code_type +
      the_adapter.interpreter.layout.InObject(kTypeDestructor));
  pythons_code_destructor = *slot;
  __atomic_store_n(slot, &DestroyCode, __ATOMIC_RELEASE);
}

const char* AttachOnce() {
  HideCollectorFromForkWarning();
  the_adapter.interpreter = FindInterpreter();
  auto& problem = the_adapter.interpreter.problem;
  if (*problem != '\0') return problem;

  WatchForFreedCode();
  const tw_vm_options options = {.size = sizeof(options),
                                 .user = &the_adapter,
                                 .walk = WalkThread,
                                 .describe = DescribeCode,
                                 .flags = TW_VM_EVERY_THREAD |
                                          TW_VM_PRIVATE_MEMORY |
                                          FlagOf(preload::Describer::kCPython)};
  if (tw_vm_state_define("no GIL", &the_adapter.state_without_gil) == TW_OK &&
      tw_vm_create(&options, &the_adapter.vm) == TW_OK) {
    NameNewThreads();
    return nullptr;
  }
  snprintf(problem, sizeof(problem), "%s", tw_last_error());
  return problem;
}

}  // namespace

const char* Attach() {
  static const char* const problem = AttachOnce();
  return problem;
}

const Adapter& GetAdapter() { return the_adapter; }

}  // namespace tickwell::cpython

const char* tw_adapter_attach(const tw_recording* recording) {
  using namespace tickwell::cpython;
  if (const char* problem = Attach()) return problem;
  const auto& ours =
      *static_cast<const tickwell::preload::Recording*>(recording);
  if (ours.heap != nullptr) WatchObjects(*ours.heap);
  if (ours.modes.tasks) FollowTasks();
  if (ours.modes.lock && !WatchGil(*ours.hooks->locks))
    return "cannot see this Python's waits for the GIL";
  return nullptr;
}
