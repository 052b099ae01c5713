#include "profiler/launch/known_runtimes.h"

#include <fmt/core.h>
#include <fnmatch.h>

namespace tickwell {

using preload::Describer;

constexpr KnownRuntime kNodeRuntime = {
    "Node", Describer::kNone,
    "--perf-basic-prof --interpreted-frames-native-stack"};

std::string KnownRuntime::WhatIsMissing() const {
  if (flags == nullptr) {
    return fmt::format(
        "{}'s stacks cannot be read, so only its native frames are shown",
        name);
  }
  return fmt::format(
      "{}'s stacks cannot be read, so only native frames and the code in its "
      "perf map are shown; it writes one if it is started with {}",
      name, flags);
}

const KnownRuntime* RuntimeInFile(const std::string& path) {
  static constexpr KnownRuntime kLua = {"Lua", Describer::kLua};
  static constexpr KnownRuntime kLuaJit = {"LuaJIT", Describer::kLuaJit};
  static constexpr KnownRuntime kPython = {"Python", Describer::kCPython};
  static constexpr KnownRuntime kPerl = {"Perl"};
  static constexpr KnownRuntime kRuby = {
      "Ruby", {}, "--yjit-perf, from Ruby 3.3"};
  static constexpr KnownRuntime kPhp = {
      "PHP", {}, "its JIT on and -d opcache.jit_debug=0x10"};
  static constexpr KnownRuntime kJava = {
      "Java",
      {},
      "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
      "-XX:+DumpPerfMapAtExit"};
  static constexpr KnownRuntime kDotNet = {
      ".NET", {}, "DOTNET_PerfMapEnabled=1"};
  static constexpr KnownRuntime kErlang = {"Erlang", {}, "+JPperf true"};
  static constexpr std::pair<const char*, const KnownRuntime*> kPatterns[] = {
      {"liblua?(-)*([0-9.])?(-c++).so*", &kLua},
      {"libluajit-5.1.so*", &kLuaJit},
      {"libpython3.[0-9]*.so*", &kPython},
      {"@(node|nodejs|libnode.so*)", &kNodeRuntime},
      {"@(perl*([0-9.])|libperl.so*)", &kPerl},
      {"@(ruby*([0-9.])|libruby*.so*)", &kRuby},
      {"@(php?(-fpm|-cgi)*([0-9.])|libphp*.so*)", &kPhp},
      {"libjvm.so", &kJava},
      {"libcoreclr.so", &kDotNet},
      {"beam.smp", &kErlang}};
  const char* file = path.c_str() + (path.rfind('/') + 1);
  for (const auto& [pattern, runtime] : kPatterns) {
    if (fnmatch(pattern, file, FNM_EXTMATCH) == 0) return runtime;
  }
  return nullptr;
}

}  // namespace tickwell
