#include "profiler/unwind/modules.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <set>
#include <thread>

#include "profiler/unwind/cfi_rows.h"
#include "profiler/unwind/jit_rules.h"
#include "profiler/unwind/module_rules.h"
#include "profiler/unwind/upkeep.h"
#include "tests/profiler/unwind/capture.h"
#include "tests/profiler/unwind/subjects.h"

namespace tickwell::unwind {
namespace {

class Plugin {
 public:
  explicit Plugin(const std::string& name)
      : handle_(dlopen(("tests/profiler/unwind/" + name).c_str(), RTLD_NOW)),
        call_(
            reinterpret_cast<decltype(call_)>(dlsym(handle_, "plugin_call"))) {}
  ~Plugin() { dlclose(handle_); }

  void Call(Callback* callback) const { call_(callback); }
  uintptr_t function() const { return Address(call_); }

 private:
  void* handle_;
  void (*call_)(Callback*);
};

// Repeats `work` on a thread while it lives.
std::jthread InBackground(const std::function<void()>& work) {
  return std::jthread([work](const std::stop_token& stop) {
    while (!stop.stop_requested()) work();
  });
}

TEST(ModulesTest, DescribesTheProgramLibcAndVdso) {
  SafeReader reader;
  const Module* program = ModuleOf(IdentifyCode(Address(Recurse), reader));
  ASSERT_NE(program, nullptr);
  EXPECT_TRUE(program->path.starts_with('/'));
  EXPECT_TRUE(program->path.ends_with("/unwind_test")) << program->path;
  EXPECT_TRUE(program->text.Contains(Address(Recurse)));
  EXPECT_EQ(program->bias, _r_debug.r_map->l_addr);

  const Module* libc = ModuleOf(IdentifyCode(Address(getppid), reader));
  ASSERT_NE(libc, nullptr);
  EXPECT_TRUE(libc->path.ends_with("/libc.so.6"));
  EXPECT_EQ(libc->build_id.size(), 20);

  if (const uintptr_t vdso = getauxval(AT_SYSINFO_EHDR)) {
    EXPECT_EQ(ModuleOf(IdentifyCode(vdso, reader))->path, "[vdso]");
  }
  EXPECT_EQ(ModuleOf(IdentifyCode(Address(&reader), reader)), nullptr);
}

TEST(ModulesTest, LibrariesSwappedAtOneAddressKeepTheirOwnNamesAndRules) {
  for (const std::string build_id : {"sha1", "none"}) {
    std::vector<std::pair<std::string, CodeAddress>> seen;
    std::set<uintptr_t> places;
    for (int round = 0; round < 8; ++round) {
      const std::string name = std::string("libplugin_") +
                               (round % 2 ? "200_" : "400_") + build_id + ".so";
      const Plugin plugin(name);
      plugin.Call(CaptureHere);
      const Stack stack = LastStack();
      ASSERT_EQ(stack.end, WalkEnd::kRoot) << name;
      const auto frame = std::ranges::find(
          stack.frames, plugin.function(),
          [](const Frame& each) { return FunctionStart(each.code); });
      ASSERT_NE(frame, stack.frames.end());
      EXPECT_EQ(frame[1].sp - frame[0].sp > 400, round % 2 == 0);
      seen.emplace_back(name, frame->code);
      places.insert(plugin.function());
    }
    for (const auto& [name, code] : seen) {
      EXPECT_TRUE(ModuleOf(code)->path.ends_with(name)) << name;
      EXPECT_TRUE(ModuleOf(code)->path.starts_with('/'));
      EXPECT_EQ(FunctionStart(code), 0);
    }
    if (places.size() == seen.size()) GTEST_SKIP() << "no address was reused";
  }
}

TEST(ModulesTest, SamplesALoopThatLoadsAndUnloads) {
  const auto upkeep = InBackground([] {
    Maintain();
    usleep(200);
  });
  int round = 0;
  int rooted = 0;
  Interrupt(
      3000,
      [&] {
        Plugin(++round % 2 ? "libplugin_200_sha1.so" : "libplugin_400_sha1.so")
            .Call([] { DescendVaried(30, 1, UseLibraries); });
      },
      [&](ucontext_t& context) {
        Frame frames[128];
        rooted += WalkOwnStack(context, frames).end == WalkEnd::kRoot;
      });
  // A library's start-up code, from crtbegin.o, has no unwind information.
  EXPECT_GT(rooted, 2700);
}

TEST(ModulesTest, AWalkNeverWaitsForTheLoader) {
  std::atomic<bool> holding = false;
  static std::atomic<bool> done;
  done = false;
  std::thread holder([&] {
    dl_iterate_phdr(
        [](dl_phdr_info*, size_t, void* flag) {
          *static_cast<std::atomic<bool>*>(flag) = true;
          while (!done) usleep(100);
          return 1;
        },
        &holding);
  });
  while (!holding) usleep(100);
  DescendVaried(10, 5, CaptureHere);
  Maintain();
  done = true;
  holder.join();
  EXPECT_EQ(LastStack().end, WalkEnd::kRoot);
}

TEST(ModulesTest, CompiledPagesAgreeWithTheInterpreterAcrossLibc) {
  SafeReader reader;
  const LoadedModule& libc = *FindModule(Address(getppid), reader);
  const ByteSource source = libc.Bytes(reader);
  FdeIndex index(source, libc.eh_frame_header);
  ASSERT_GT(index.size(), 1000);
  int rows_seen = 0;
  int complex = 0;
  for (uint32_t i = 0; i < index.size(); ++i) {
    const Fde fde = index.At(i).value();
    for (int ask = 0; ask < 2; ++ask)
      FindModuleRule(libc, fde.code.start, reader);
    Maintain();
    CfiRows rows(source, fde);
    for (; rows.Next(); ++rows_seen) {
      ASSERT_EQ(FindModuleRule(libc, rows.code().start, reader), rows.rule());
      ASSERT_EQ(FindModuleRule(libc, rows.code().end - 1, reader), rows.rule());
      complex += rows.rule().kind() == Rule::kComplex;
    }
    ASSERT_TRUE(rows.ok()) << std::hex << fde.code.start - libc.bias;
  }
  EXPECT_LT(complex, rows_seen / 100);
}

TEST(ModulesTest, AForkedChildCarriesOn) {
  const auto writer = InBackground([] {
    AddFixedFrameRule({0x10000, 0x10100}, 16);
    RemoveJitRules({0x10000, 0x10100});
    Maintain();
    std::this_thread::yield();
  });
  for (int round = 0; round < 10; ++round) {
    LockBeforeFork();
    const pid_t child = fork();
    if (child == 0) {
      UnlockInChild();
      Recurse(3, CaptureHere);
      RemoveJitRules({0x10000, 0x10100});
      _exit(LastStack().end == WalkEnd::kRoot ? 0 : 1);
    }
    UnlockInParent();
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace tickwell::unwind
