#include "profiler/causes/causes.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "profiler/base/glob.h"
#include "profiler/base/tables.h"
#include "profiler/model/waits.h"

namespace tickwell {
namespace {

constexpr size_t kFramesThatTellACause = 24;

struct CauseRule {
  const char* pattern;
  Category cause;
};

// The first that matches a function's name counts.
constexpr CauseRule kNativeRules[] = {
    {"*pthread_cond_*wait*", Category::kCondition},
    {"*pthread_barrier_wait", Category::kCondition},
    {"*pthread_mutex_*lock*", Category::kLock},
    {"*pthread_rwlock_*lock*", Category::kLock},
    {"*pthread_*join*", Category::kChild},
    {"*nanosleep*", Category::kSleep},
    {"std::*__atomic_futex_unsigned*", Category::kCondition},
    {"*std::__atomic_wait_address*", Category::kCondition},
    {"std::*Mutex*::lock_contended*", Category::kLock},
    {"std::*RwLock*::*_contended*", Category::kLock},
    {"std::*Condvar*::wait*", Category::kCondition},
    {"std::thread::*park*", Category::kCondition},
    {"parking_lot::raw_*::lock_*slow*", Category::kLock},
    {"absl::*Mutex::LockSlow*", Category::kLock},
    {"absl::*CondVar::Wait*", Category::kCondition},
    {"runtime.note*sleep*", Category::kCondition},
    {"_queue_SimpleQueue_get*", Category::kCondition}};

// By "FILE FUNCTION". Python builds all of these on its plain lock.
constexpr CauseRule kPythonRules[] = {
    {"*/threading.py Condition.wait", Category::kCondition},
    {"*/threading.py Thread.join", Category::kChild},
    {"*/threading.py Thread._wait_for_tstate_lock", Category::kChild},
    {"*/threading.py _shutdown", Category::kChild},
    {"*/concurrent/futures/thread.py _worker", Category::kCondition},
    {"*/multiprocessing/pool.py *", Category::kCondition},
    {"*/multiprocessing/queues.py *", Category::kCondition},
    {"*", Category::kLock}};

std::optional<Category> CauseBy(std::span<const CauseRule> rules,
                                std::string_view text) {
  for (const CauseRule& rule : rules) {
    if (Matches(text, rule.pattern)) return rule.cause;
  }
  return std::nullopt;
}

std::string_view LibraryOf(const Profile& profile, const Function& function) {
  return profile.strings[profile.resources[function.resource].name];
}

bool IsCLibrary(std::string_view library) {
  return MatchesAny(library,
                    {"libc.so*", "libpthread.so*", "ld-*", "libtickwell*"});
}

// `stack` is what made the system call.
std::optional<Category> CauseOfWait(const Profile& profile, StackId stack,
                                    bool is_futex) {
  std::optional<Category> cause;
  bool is_in_c_library = true;
  bool is_in_interpreter = true;
  for (size_t i = 0; i < kFramesThatTellACause && stack != StackId::kEmpty;
       ++i, stack = profile.stacks.parent(stack)) {
    const Frame& frame = profile.frames[profile.stacks.frame(stack)];
    const Function& function = profile.functions[frame.function];
    const std::string_view name = profile.strings[function.name];
    if (function.kind == FunctionKind::kScript) {
      const std::string file(profile.strings[function.file]);
      const bool is_python = MatchesAny(file, {"*.py", "<string>", "<stdin>"});
      if (!is_futex || !is_in_interpreter || !is_python) break;
      return CauseBy(kPythonRules, file + " " + std::string(name));
    }
    const std::string_view library = LibraryOf(profile, function);
    const bool is_system = IsCLibrary(library);
    if (cause && is_in_c_library && !is_system) {
      // CPython uses these two for its GIL, and semaphores for all else.
      const bool is_gil =
          (cause == Category::kCondition || cause == Category::kLock) &&
          MatchesAny(library, {"python*", "libpython*"});
      return is_gil ? Category::kGil : cause;
    }
    is_in_c_library &= is_system;
    is_in_interpreter &= is_system || frame.is_runtime_internal;
    // A condition variable has a lock inside it, so the outer call counts.
    if (const auto named = CauseBy(kNativeRules, name)) cause = named;
    if (is_futex && Matches(library, "_queue.cpython-*"))
      cause = Category::kCondition;
    if (cause && !is_in_c_library) break;
  }
  return cause;
}

StackId WithCause(Profile& profile, StackId stack) {
  const Frame wait = profile.frames[profile.stacks.frame(stack)];
  // The last two may have been told from a futex's value alone.
  if (wait.category != Category::kBlocked && wait.category != Category::kLock &&
      wait.category != Category::kChild)
    return stack;
  const StackId caller = profile.stacks.parent(stack);
  const std::optional<Category> cause = CauseOfWait(
      profile, caller, profile.strings[wait.subcategory] == kFutexWait);
  return cause ? profile.stacks.Intern(caller, InternWaitFrame(profile, *cause))
               : stack;
}

// Without template arguments, parameters, or the type of a template's result.
std::string QualifiedName(std::string_view name) {
  std::string qualified;
  size_t depth = 0;
  for (const char letter : name) {
    if (depth == 0 && letter == '(') break;
    depth += letter == '<';
    if (depth == 0) qualified += letter;
    if (depth == 0 && letter == ' ') qualified.clear();
    depth -= depth != 0 && letter == '>';
  }
  return qualified;
}

bool IsAllocatorCode(const Profile& profile, const Frame& frame) {
  const Function& function = profile.functions[frame.function];
  if (function.kind != FunctionKind::kNative) return false;
  const std::string_view library = LibraryOf(profile, function);
  const std::string_view name = profile.strings[function.name];
  return frame.is_runtime_internal || IsCLibrary(library) ||
         MatchesAny(library, {"libstdc++*", "libc++*"}) ||
         MatchesAny(profile.strings[function.file],
                    {"*/include/c++/*", "/rustc/*"}) ||
         name.starts_with("operator new") ||
         MatchesAny(QualifiedName(name),
                    {"std::*", "__gnu_cxx::*", "alloc::*", "__rust_*",
                     "__rdl_*", "tickwell::lua::*"});
}

StackId WithoutAllocator(Profile& profile, StackId stack) {
  std::vector<Frame> allocator;
  StackId rest = stack;
  for (; rest != StackId::kEmpty; rest = profile.stacks.parent(rest)) {
    const Frame& frame = profile.frames[profile.stacks.frame(rest)];
    if (!IsAllocatorCode(profile, frame)) break;
    allocator.push_back(frame);
  }
  if (rest == StackId::kEmpty) return stack;
  for (auto frame = allocator.rbegin(); frame != allocator.rend(); ++frame) {
    frame->is_runtime_internal = true;
    rest = profile.stacks.Intern(rest, profile.frames.Intern(*frame));
  }
  return rest;
}

// In the threads that have any weight of one of those types.
void ReplaceStacks(Profile& profile,
                   std::initializer_list<std::string_view> types,
                   StackId (*replace)(Profile&, StackId)) {
  Map<StackId, StackId, "stacks with causes"> replaced = {
      {StackId::kEmpty, StackId::kEmpty}};
  for (Thread& thread : profile.threads) {
    bool has_weight = false;
    for (size_t column = 0; column < thread.samples.weights.size(); ++column) {
      has_weight |=
          std::ranges::count(types, profile.weight_types[column].type) != 0 &&
          std::ranges::any_of(thread.samples.weights[column],
                              [](double weight) { return weight != 0; });
    }
    if (!has_weight) continue;
    for (StackId& stack : thread.samples.stacks) {
      const auto [known, is_new] = replaced.try_emplace(stack);
      if (is_new) known->second = replace(profile, stack);
      stack = known->second;
    }
  }
}

}  // namespace

void NameCauses(Profile& profile) {
  ReplaceStacks(profile, {"wall", "tasks"}, WithCause);
  ReplaceStacks(profile, {"alloc_space"}, WithoutAllocator);
}

}  // namespace tickwell
