// Compares our stacks with those of two other unwinders, frame by frame.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unwind.h>

#include <algorithm>
#include <thread>

#include "profiler/unwind/eh_frame.h"
#include "profiler/unwind/loaded_module.h"
#include "profiler/unwind/upkeep.h"
#include "tests/profiler/unwind/capture.h"
#include "tests/profiler/unwind/subjects.h"

namespace tickwell::unwind {
namespace {

using Backtrace = int(void** addresses, int limit);
constexpr int kPeerLimit = 256;

int LibgccBacktrace(void** addresses, int limit) {
  std::span<void*> room(addresses, limit);
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& rest = *static_cast<std::span<void*>*>(argument);
        if (rest.empty() || _Unwind_GetIP(context) == 0) {
          return _URC_END_OF_STACK;
        }
        rest[0] = reinterpret_cast<void*>(_Unwind_GetIP(context));
        rest = rest.subspan(1);
        return _URC_NO_REASON;
      },
      &room);
  return limit - static_cast<int>(room.size());
}

// Opened privately, since linking it would replace libgcc's unwinder.
Backtrace* LibunwindBacktrace() {
  void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  return reinterpret_cast<Backtrace*>(dlsym(library, "unw_backtrace"));
}

// The last two instructions of GCC's realigned frames on x86-64, where the
// peers take a wrong frame pointer and may fault.
bool HasMisleadingRule(uintptr_t pc) {
  constexpr uint32_t kRestoreSpFromR10 = 0xf8628d49;
  SafeReader reader;
  uint32_t around[2];
  return reader.Read(pc - 4, &around) &&
         std::ranges::count(around, kRestoreSpFromR10) != 0;
}

bool HasNoFde(CodeAddress code) {
  SafeReader reader;
  const LoadedModule* module = FindModule(AddressOf(code), reader);
  if (module == nullptr) return true;
  const ByteSource source = module->Bytes(reader);
  return !FdeIndex(source, module->eh_frame_header).Find(AddressOf(code));
}

struct Comparison {
  explicit Comparison(Backtrace* other) : peer(other) {
    void* warm_up[kPeerLimit];
    peer(warm_up, kPeerLimit);
  }

  void Check(const ucontext_t& context) {
    Frame ours[kPeerLimit];
    const WalkResult result = WalkOwnStack(context, ours);
    const uintptr_t pc = RegistersOf(context).pc;
    ++samples;
    if (result.end != WalkEnd::kRoot) {
      ++rootless;
      bad_pc = pc;
    }
    // Without an FDE, as in padding or an AArch64 stub, the peers stop or
    // guess.
    if (HasMisleadingRule(pc) || HasNoFde(ours[0].code)) return;

    void* theirs[kPeerLimit];
    void** const end = theirs + peer(theirs, kPeerLimit);
    void** const leaf = std::find(theirs, end, reinterpret_cast<void*>(pc));
    if (leaf == end) return;
    ++compared;
    if (!std::equal(ours + 1, ours + result.depth, leaf + 1, end,
                    [](const Frame& frame, void* return_address) {
                      return AddressOf(frame.code) + 1 ==
                             Address(return_address);
                    })) {
      ++different;
      bad_pc = pc;
    }
  }

  void ExpectAgreement() const {
    Dl_info info = {};
    dladdr(reinterpret_cast<void*>(bad_pc), &info);
    SCOPED_TRACE(testing::Message()
                 << "last at " << info.dli_fname << "+0x" << std::hex
                 << bad_pc - Address(info.dli_fbase));
    EXPECT_EQ(rootless, 0);
    EXPECT_EQ(different, 0);
    EXPECT_GT(compared, samples * 0.9);
  }

  Backtrace* peer;
  int samples = 0;
  int compared = 0;
  int rootless = 0;
  int different = 0;
  uintptr_t bad_pc = 0;
};

void CompareAtRandomPoints(Backtrace* peer) {
  Comparison comparison(peer);
  uint64_t seed = 0;
  // Tables are compiled between the rounds, so both kinds of lookup are met.
  for (int round = 0; round < 10; ++round) {
    Interrupt(
        400,
        [&] {
          ++seed;
          DescendVaried(static_cast<int>(seed % 40), seed, UseLibraries);
        },
        [&](ucontext_t& context) { comparison.Check(context); });
    Maintain();
  }
  comparison.ExpectAgreement();
}

TEST(PeerTest, AgreesWithLibunwindAtRandomPoints) {
  Backtrace* peer = LibunwindBacktrace();
  if (peer == nullptr) GTEST_SKIP() << "libunwind is not installed";
  CompareAtRandomPoints(peer);
}

TEST(PeerTest, AgreesWithLibgccAtRandomPointsOnAThread) {
  std::thread(CompareAtRandomPoints, LibgccBacktrace).join();
}

#if defined(__x86_64__)

// Runs `work` with the processor's trap flag set.
void SingleStep(Callback* work, const ScopedHandler::Function& on_step) {
  static constexpr greg_t kTrapFlag = 0x100;
  PrepareThread();
  const ScopedHandler step(SIGTRAP, on_step);
  const ScopedHandler toggle(SIGUSR2, [](ucontext_t& context) {
    context.uc_mcontext.gregs[REG_EFL] ^= kTrapFlag;
  });
  raise(SIGUSR2);
  work();
  raise(SIGUSR2);
}

TEST(PeerTest, AgreesAtEveryInstructionWithAndWithoutTables) {
  for (int round = 0; round < 2; ++round) {
    Comparison comparison(LibgccBacktrace);
    SingleStep([] { DescendVaried(100, 1, UseLibraries); },
               [&](ucontext_t& context) { comparison.Check(context); });
    EXPECT_GT(comparison.samples, 1000);
    comparison.ExpectAgreement();
    Maintain();
  }
}

TEST(PeerTest, AgreesAtEveryInstructionOfLazyBinding) {
  void* plugin =
      dlopen("tests/profiler/unwind/libplugin_200_sha1.so", RTLD_LAZY);
  ASSERT_NE(plugin, nullptr) << dlerror();
  static long (*parse)(const char*);
  parse = reinterpret_cast<decltype(parse)>(dlsym(plugin, "plugin_parse"));
  Comparison comparison(LibgccBacktrace);
  SingleStep([] { parse("12"); },
             [&](ucontext_t& context) { comparison.Check(context); });
  EXPECT_GT(comparison.samples, 500);
  comparison.ExpectAgreement();
  dlclose(plugin);
}

TEST(PeerTest, FramePointerCodeKeepsItsCallerAtEveryInstruction) {
  const AddressRange code = {Address(kFramePointerCode),
                             Address(kFramePointerCodeEnd)};
  std::vector<size_t> depths;
  depths.reserve(100);
  SingleStep(
      [] {
        reinterpret_cast<void (*)(Callback*)>(Address(kFramePointerCode))(
            [] {});
      },
      [&](ucontext_t& context) {
        if (!code.Contains(RegistersOf(context).pc)) return;
        Frame frames[kPeerLimit];
        const WalkResult result = WalkOwnStack(context, frames);
        depths.push_back(result.end == WalkEnd::kRoot ? result.depth : 0);
      });
  ASSERT_EQ(depths.size(), 6);
  EXPECT_GT(depths[0], 5);
  EXPECT_EQ(std::ranges::count(depths, depths[0]), 6);
}

#endif

}  // namespace
}  // namespace tickwell::unwind
