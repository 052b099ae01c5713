#include "profiler/launch/describers.h"

#include "runtime/adapter/host.h"
#include "runtime/cpython/describe.h"
#include "runtime/lua/describe.h"
#include "runtime/luajit/describe.h"

namespace tickwell {
namespace {

HostFiles* described_host = nullptr;

}  // namespace

bool adapter::CopyFromHost(tw_walk* /*walk*/, uintptr_t address, void* out,
                           size_t size) {
  return described_host != nullptr && described_host->Read(address, out, size);
}

int adapter::OpenInHost(const std::string& path) {
  return described_host != nullptr ? described_host->Open(path).Release() : -1;
}

bool DescribeFromOutside(preload::Describer describer, HostFiles* files,
                         uint64_t id, std::span<const std::byte> note,
                         tw_function& function) {
  using preload::Describer;
  const auto describe =
      describer == Describer::kLua       ? lua::DescribeFunction
      : describer == Describer::kLuaJit  ? luajit::DescribeFunction
      : describer == Describer::kCPython ? cpython::DescribeCode
                                         : nullptr;
  described_host = files;
  return describe != nullptr &&
         describe(nullptr, id, note.data(), note.size(), &function) != 0;
}

}  // namespace tickwell
