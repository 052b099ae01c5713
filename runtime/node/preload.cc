// Makes Node write a jitdump, which names its JavaScript frames, to the
// collector of `tickwell record`.
//
// The flags go to V8 directly. In NODE_OPTIONS a script would see them, they
// would displace those of an --env-file, and any parent could drop them.

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/include/preload_protocol.h"
#include "runtime/node/code_copies.h"
#include "runtime/node/flag_hash.h"
#include "runtime/node/v8_files.h"

namespace tickwell::node {
namespace {

// v8::V8::SetFlagsFromString(const char*). Node's own flags come later, and so
// can overrule these.
constexpr char kSetFlagsSymbol[] = "_ZN2v82V818SetFlagsFromStringEPKc";
using SetFlags = void (*)(const char*);

// After any other flag, a plain word is the script.
constexpr std::string_view kFlagsWithValues[] = {
    "-C",           "-e",         "-p",
    "-pe",          "-r",         "--eval",
    "--conditions", "--env-file", "--import",
    "--loader",     "--print",    "--experimental-loader",
    "--require",    "--title",    "--snapshot-blob"};

char** command_line = nullptr;

[[gnu::constructor]] void KeepCommandLine(int /*count*/, char** arguments) {
  command_line = arguments;
}

// Without their values, and spelt with dashes.
std::vector<std::string> UsersFlags() {
  std::vector<std::string> flags;
  const auto add = [&flags](std::string_view word) {
    std::ranges::replace(flags.emplace_back(word.substr(0, word.find('='))),
                         '_', '-');
  };
  const char* variable = getenv("NODE_OPTIONS");
  for (std::string_view rest = variable ? variable : ""; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    add(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  for (char** word = command_line; *word != nullptr && *++word != nullptr;) {
    if (**word == '-') {
      add(*word);
    } else if (std::ranges::count(kFlagsWithValues, word[-1]) == 0) {
      break;
    }
  }
  return flags;
}

bool AsksForPerfFiles(const std::string& flag) {
  return flag == "--perf-prof" || flag.starts_with("--perf-basic-prof");
}

bool AsksForLog(const std::string& flag) {
  return flag == "--prof" || flag.starts_with("--log");
}

const char* Attach(const preload::Hooks& hooks) {
  const std::vector<std::string> flags = UsersFlags();

  void* set_flags = dlsym(RTLD_DEFAULT, kSetFlagsSymbol);
  ReportCodeCopies(set_flags, hooks);
  if (std::ranges::any_of(flags, AsksForPerfFiles)) return nullptr;
  // What it stored would then hold code that only our flags make.
  if (std::ranges::count(flags, "--build-snapshot") +
          std::ranges::count(flags, "--build-snapshot-config") !=
      0)
    return "Node is building a snapshot, so its JavaScript frames are not "
           "named";
  if (!HideOurFlagsFromHash(set_flags) &&
      std::ranges::count(flags, "--snapshot-blob") != 0) {
    return "this build of Node would refuse its snapshot under the flags that "
           "name JavaScript frames, so they are not named";
  }
  if (set_flags == nullptr ||
      !DivertV8Files(set_flags, hooks,
                     std::ranges::any_of(flags, AsksForLog))) {
    return "cannot make this build of Node name its JavaScript frames; run it "
           "with --perf-prof --interpreted-frames-native-stack";
  }
  // Without the second, all interpreted functions share one piece of code.
  reinterpret_cast<SetFlags>(set_flags)(
      "--perf-prof --interpreted-frames-native-stack");
  return nullptr;
}

}  // namespace
}  // namespace tickwell::node

const char* tw_adapter_attach(const tw_recording* recording) {
  try {
    if (recording->mode == TW_MODE_ALLOC) {
      recording->warn(
          "JavaScript's objects are not seen, only Node's buffers and native "
          "memory; use node --heap-prof, whose files Tickwell reads");
    }
    return tickwell::node::Attach(
        *static_cast<const tickwell::preload::Recording*>(recording)->hooks);
  } catch (const std::bad_alloc&) {
    return "out of memory";
  }
}
