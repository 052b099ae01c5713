#include "profiler/analysis/own_code.h"

#include <algorithm>
#include <optional>
#include <string>

#include "profiler/analysis/short_names.h"
#include "profiler/base/glob.h"

namespace tickwell {
namespace {

bool IsSystemLibrary(std::string_view name) {
  return MatchesAny(
      name, {"lib[cm].so*", "lib[cm]-[0-9]*", "libc.musl*", "libpthread[.-]*",
             "librt[.-]*", "libdl[.-]*", "libgcc_s.*", "ld-*.so*", "\\[*\\]",
             "linux-vdso*", "libtickwell*", "lib[almt]san.*"});
}

bool IsRuntimeLibrary(std::string_view name) {
  return MatchesAny(
      name, {"libstdc++*",   "libc++*",          "libgomp*", "libomp*",
             "libstd-*",     "libpython*",       "python",   "python[23]*",
             "_*.cpython-*", "select.cpython-*", "liblua*",  "lua",
             "lua5*",        "luajit*",          "libnode*", "node",
             "nodejs",       "libuv.*",          "libv8*",   "libjvm.*"});
}

bool IsStandardLibraryFile(std::string_view path) {
  if (MatchesAny(path, {"*/site-packages/*", "*/dist-packages/*"}))
    return false;
  return MatchesAny(
      path, {"/usr/include/*", "*/include/c++/*", "*/libstdc++-v3/*",
             "/rustc/*", "library/std/*", "library/core/*",
             "*/go/src/runtime/*", "/usr/lib/go*/src/*", "/usr/share/go*/src/*",
             "/usr/local/go/src/*", "*/lib/python[23].*/*",
             "*/lib64/python[23].*/*", "<frozen *", "node:*"});
}

bool IsStandardLibraryName(std::string_view name) {
  return MatchesAny(
      name, {"std::*", "<std::*", "__gnu_cxx::*", "__gthread*", "__libcpp_*",
             "runtime.*", "runtime/*", "internal/*", "sync.*", "syscall.*",
             "time.Sleep", "os.*", "net.*"});
}

// For a static program, and for formats that keep no libraries.
bool IsLibcName(std::string_view name) {
  return MatchesAny(
      name, {"__*",          "_start",    "_IO_*",   "pthread_*",  "futex*",
             "lll_*",        "do_futex*", "sem_*",   "*nanosleep", "sleep",
             "usleep",       "pause",     "read",    "write",      "pread*",
             "pwrite*",      "fsync",     "poll",    "ppoll",      "select",
             "pselect",      "epoll_*",   "accept",  "accept4",    "connect",
             "recv",         "recvfrom",  "recvmsg", "send",       "sendto",
             "sendmsg",      "wait[34]",  "waitpid", "syscall",    "clone",
             "start_thread", "clone3"});
}

CodeOwner OwnerOfFunction(const Profile& profile, const Function& function) {
  const std::string_view name = profile.strings[function.name];
  const std::string_view file = profile.strings[function.file];
  if (name.starts_with('[') && name.ends_with(']')) return CodeOwner::kNobody;
  if (function.kind == FunctionKind::kBuiltin) return CodeOwner::kRuntime;
  if (function.kind == FunctionKind::kScript) {
    return IsStandardLibraryFile(file) ? CodeOwner::kRuntime
                                       : CodeOwner::kProgram;
  }
  const std::string_view library =
      profile.strings[profile.resources[function.resource].name];
  if (IsSystemLibrary(library) || (file.empty() && IsLibcName(name))) {
    return CodeOwner::kSystem;
  }
  const bool is_runtime = IsRuntimeLibrary(library) ||
                          IsStandardLibraryFile(file) ||
                          IsStandardLibraryName(ShortName(name));
  return is_runtime ? CodeOwner::kRuntime : CodeOwner::kProgram;
}

CodeOwner OwnerOfFrame(const Frame& frame, CodeOwner of_function) {
  return frame.is_runtime_internal ? std::min(of_function, CodeOwner::kRuntime)
                                   : of_function;
}

}  // namespace

CodeOwner OwnerOf(const Profile& profile, const Frame& frame) {
  return OwnerOfFrame(
      frame, OwnerOfFunction(profile, profile.functions[frame.function]));
}

std::vector<StackId> OwnPartsOfStacks(const Profile& profile) {
  std::vector<std::optional<CodeOwner>> of_functions(profile.functions.size());
  std::vector<StackId> parts(profile.stacks.size());
  std::vector<CodeOwner> owners(profile.stacks.size(), CodeOwner::kSystem);
  for (uint32_t row = 1; row < parts.size(); ++row) {
    const StackId stack{row};
    const Frame& frame = profile.frames[profile.stacks.frame(stack)];
    std::optional<CodeOwner>& known = of_functions[Index(frame.function)];
    if (!known) {
      known = OwnerOfFunction(profile, profile.functions[frame.function]);
    }
    const CodeOwner owner = OwnerOfFrame(frame, *known);
    const uint32_t parent = Index(profile.stacks.parent(stack));
    parts[row] = owner >= owners[parent] ? stack : parts[parent];
    owners[row] = std::max(owner, owners[parent]);
  }
  return parts;
}

}  // namespace tickwell
