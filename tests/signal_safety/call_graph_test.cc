// Follows every call that the built libraries can make from a signal handler.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/process.h"

namespace tickwell::testing {
namespace {

using Names = std::vector<std::string_view>;

// What a handler may call in other libraries. Tickwell's own are roots below.
const std::set<std::string_view> kSafeImports = {
    // POSIX lists these.
    "clock_gettime", "getpid", "memchr", "memcmp", "memcpy", "memmove",
    "memset", "pthread_sigmask", "raise", "sigaction", "sigaddset", "strcmp",
    "strlen", "strnlen", "strncmp",
    // glibc's manual calls these AS-Safe, or they are bare system calls.
    "__errno_location", "_dl_find_object", "getauxval", "gettid",
    "process_vm_readv", "sigorset", "syscall",
    // Only pthread_getspecific, which reads the thread's own table.
    "PyGILState_GetThisThreadState",
    // Walkers' calls.
    "tw_read", "tw_walk_compiled_frame", "tw_walk_coroutine",
    "tw_walk_fold_native", "tw_walk_frame", "tw_walk_note", "tw_walk_read",
    "tw_walk_resume_native", "tw_walk_wants_note"};

// Reached only if the stack is smashed, or while an exception is passing.
// Nothing here throws one: a throw would show as a call of malloc.
const Names kUnwindingOnly = {"_Unwind_Resume", "std::terminate",
                              "__stack_chk_fail"};

// These call through a pointer: to a root below, a walker or the host's
// handler.
const Names kMayCallThroughPointer = {
    "TickwellCallOnStack", "StackCapture::AddWalked", "StackCapture::AddStacks",
    "PassToHost", "HandleTick"};

bool MentionsAny(const std::string& name, const Names& parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
    return name.find(part) != std::string::npos;
  });
}

class CallGraph {
 public:
  explicit CallGraph(const std::string& library) {
    std::istringstream lines(
        RunProgram({"objdump", "-dC", "--no-show-raw-insn", library}).out);
    Function* function = nullptr;
    for (std::string line; std::getline(lines, line);) {
      if (line.ends_with(">:")) {
        function = &functions_[std::stoull(line, nullptr, 16)];
        function->name = line.substr(line.find('<') + 1);
        function->name.resize(function->name.size() - 2);
      } else if (function != nullptr && line.find(":\t") != std::string::npos) {
        ReadInstruction(line.substr(line.find(":\t") + 2), *function);
      }
    }
  }

  // Each fault, with the calls that lead to it. A root is a part of a name.
  std::string FindUnsafeCalls(const Names& roots) const {
    std::string faults;
    std::map<const Function*, const Function*> callers;
    std::vector<const Function*> waiting;
    for (const std::string_view root : roots) {
      const size_t before = waiting.size();
      for (const auto& [address, function] : functions_) {
        if (!MentionsAny(function.name, {root}) ||
            function.name.ends_with("@plt"))
          continue;
        callers[&function] = nullptr;
        waiting.push_back(&function);
      }
      if (waiting.size() == before)
        faults += "there is no " + std::string(root) + "\n";
    }
    for (size_t next = 0; next < waiting.size(); ++next) {
      const Function* function = waiting[next];
      if (const char* fault = FaultOf(*function)) {
        faults += fault;
        for (const Function* at = function; at != nullptr; at = callers[at])
          faults += "\n    " + at->name.substr(0, 100);
        faults += "\n";
      }
      if (function->name.ends_with("@plt") ||
          MentionsAny(function->name, kUnwindingOnly))
        continue;
      for (const uint64_t target : function->targets) {
        const Function* callee =
            &std::prev(functions_.upper_bound(target))->second;
        if (callers.try_emplace(callee, function).second)
          waiting.push_back(callee);
      }
    }
    return faults;
  }

 private:
  struct Function {
    std::string name;
    std::set<uint64_t> targets;
    bool calls_through_pointer = false;
  };

  // For x86-64 and AArch64. A jump through a register is taken for a switch.
  static void ReadInstruction(const std::string& text, Function& function) {
    std::istringstream words(text);
    std::string mnemonic;
    std::string operand;
    words >> mnemonic;
    if (mnemonic == "addr32" || mnemonic == "notrack" || mnemonic == "bnd")
      words >> mnemonic;
    words >> operand;
    if (mnemonic == "blr" || (mnemonic == "call" && operand.starts_with('*'))) {
      function.calls_through_pointer = true;
    } else if ((mnemonic == "call" || mnemonic == "bl" || mnemonic == "b" ||
                mnemonic.starts_with("b.") || mnemonic.starts_with('j')) &&
               !operand.starts_with('*')) {
      function.targets.insert(std::stoull(operand, nullptr, 16));
    }
  }

  static const char* FaultOf(const Function& function) {
    const std::string_view name = function.name;
    if (MentionsAny(function.name, kUnwindingOnly)) return nullptr;
    if (name.ends_with("@plt")) {
      return kSafeImports.contains(name.substr(0, name.size() - 4))
                 ? nullptr
                 : "not signal-safe:";
    }
    return function.calls_through_pointer &&
                   !MentionsAny(function.name, kMayCallThroughPointer)
               ? "calls through a pointer:"
               : nullptr;
  }

  std::map<uint64_t, Function> functions_;
};

TEST(CallGraphTest, TheHandlersAndTheSignalSafeApiAreSo) {
  const CallGraph graph("runtime/libtickwell.so");
  EXPECT_EQ(
      graph.FindUnsafeCalls({"::HandleTick(", "::HandleToggle(",
                             "::CaptureWithinBudget(", "tw_sample", "tw_flush",
                             "tw_read", "tw_now_ns", "tw_walk_compiled_frame",
                             "tw_walk_coroutine", "tw_walk_fold_native",
                             "tw_walk_frame", "tw_walk_note", "tw_walk_read",
                             "tw_walk_resume_native", "tw_walk_wants_note"}),
      "");
  const std::string faults =
      graph.FindUnsafeCalls({"tw_profile_start", "no_such_root"});
  for (const char* fault : {"pthread_mutex_lock@plt", "malloc@plt",
                            "through a pointer", "there is no"}) {
    EXPECT_NE(faults.find(fault), std::string::npos) << fault;
  }
}

TEST(CallGraphTest, EachAdaptersWalkerIsSignalSafe) {
  EXPECT_EQ(
      CallGraph("runtime/libtickwell_lua.so").FindUnsafeCalls({"::WalkState("}),
      "");
  EXPECT_EQ(CallGraph("runtime/libtickwell_luajit.so")
                .FindUnsafeCalls({"::WalkThread("}),
            "");
  EXPECT_EQ(CallGraph("runtime/libtickwell_cpython.so")
                .FindUnsafeCalls({"::WalkThread("}),
            "");
}

}  // namespace
}  // namespace tickwell::testing
