#include "profiler/launch/describers.h"

#include "profiler/record/capture/stack_capture.h"
#include "profiler/record/stream/events.h"
#include "profiler/unwind/address_space.h"
#include "runtime/adapter/host.h"
#include "runtime/cpython/describe.h"
#include "runtime/cpython/outside.h"
#include "runtime/lua/describe.h"
#include "runtime/lua/outside.h"
#include "runtime/luajit/describe.h"
#include "runtime/luajit/outside.h"

namespace tickwell {
namespace {

HostFiles* described_host = nullptr;

}  // namespace

bool adapter::CopyFromHost(tw_walk* walk, uintptr_t address, void* out,
                           size_t size) {
  if (walk != nullptr) return tw_walk_read(walk, address, out, size) != 0;
  return described_host != nullptr && described_host->Read(address, out, size);
}

adapter::Range adapter::ModuleAround(tw_walk* walk, Address address) {
  const unwind::LoadedModule* module =
      static_cast<StackCapture*>(walk)->space()->Find(address);
  return module != nullptr ? Range{module->image.start, module->image.end}
                           : Range{};
}

int adapter::OpenInHost(const std::string& path) {
  return described_host != nullptr ? described_host->Open(path).Release() : -1;
}

bool DescribeFromOutside(preload::Describer describer, HostFiles* files,
                         uint64_t id, std::span<const std::byte> note,
                         tw_function& function) {
  const auto describe =
      describer == Describer::kLua       ? lua::DescribeFunction
      : describer == Describer::kLuaJit  ? luajit::DescribeFunction
      : describer == Describer::kCPython ? cpython::DescribeCode
                                         : nullptr;
  described_host = files;
  return describe != nullptr &&
         describe(nullptr, id, note.data(), note.size(), &function) != 0;
}

std::span<const adapter::RuntimeFinder> RuntimeFinders() {
  static constexpr adapter::RuntimeFinder kFinders[] = {
      {Describer::kCPython, cpython::FindFromOutside},
      {Describer::kLua, lua::FindFromOutside},
      {Describer::kLuaJit, luajit::FindFromOutside}};
  return kFinders;
}

}  // namespace tickwell
