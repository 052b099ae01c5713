// The list of modules only grows, so handlers add to it and search it with no
// lock. Two that race may each write a record for one module; both are true.

#include "profiler/unwind/modules.h"

#include <algorithm>
#include <memory>

#include "profiler/unwind/address_space.h"
#include "profiler/unwind/eh_frame.h"
#include "profiler/unwind/loaded_module.h"

namespace tickwell::unwind {
namespace {

using ModuleList = std::atomic<const LoadedModule*>;
constexpr size_t kModuleBuckets = 509;

constinit LoadedModule module_records[kMaxModules];
constinit std::atomic<uint32_t> module_count = 0;
constinit std::atomic<uint32_t> complete_module_count = 0;
constinit ModuleList module_buckets[kModuleBuckets];
constinit ModuleList permanent_modules;

SIGNAL_SAFE void PushModule(ModuleList& list, const LoadedModule& module,
                            const LoadedModule*& link) {
  link = list.load();
  while (!list.compare_exchange_weak(link, &module)) {
  }
}

SIGNAL_SAFE bool IsSameModule(const dl_find_object& object,
                              const LoadedModule& module, SafeReader& reader) {
  return module.image.Contains(
             reinterpret_cast<uintptr_t>(object.dlfo_map_start)) &&
         module.eh_frame_header ==
             reinterpret_cast<uintptr_t>(object.dlfo_eh_frame) &&
         (module.is_permanent ||
          module.fingerprint == Fingerprint(object, module, reader));
}

[[gnu::noinline]] SIGNAL_SAFE const LoadedModule* AddModule(
    const dl_find_object& object, ModuleList& bucket, SafeReader& reader) {
  // A trial first, so that unreadable headers do not use up the records.
  if (LoadedModule trial;
      module_count >= kMaxModules || !DescribeModule(object, reader, trial)) {
    return nullptr;
  }
  const uint32_t index = module_count++;
  if (index >= kMaxModules) return nullptr;
  LoadedModule& module = module_records[index];
  if (!DescribeModule(object, reader, module)) return nullptr;
  module.index = index;
  module.path = StoreModulePath(object, reader);
  module.is_complete = true;
  ++complete_module_count;
  if (module.is_permanent) {
    PushModule(permanent_modules, module, module.next_permanent);
  }
  PushModule(bucket, module, module.next_in_bucket);
  return &module;
}

}  // namespace

const LoadedModule* FindModule(uintptr_t address, SafeReader& reader) {
  if (reader.space() != nullptr) return reader.space()->Find(address);
  dl_find_object object;
  if (_dl_find_object(reinterpret_cast<void*>(address), &object) != 0) {
    return nullptr;
  }
  const void* key = object.dlfo_eh_frame != nullptr ? object.dlfo_eh_frame
                                                    : object.dlfo_map_start;
  ModuleList& bucket =
      module_buckets[reinterpret_cast<uintptr_t>(key) % kModuleBuckets];
  for (const LoadedModule* module = bucket; module != nullptr;
       module = module->next_in_bucket) {
    if (IsSameModule(object, *module, reader)) return module;
  }
  return AddModule(object, bucket, reader);
}

const LoadedModule& ModuleAt(uint32_t index) { return module_records[index]; }

uint32_t CountKnownModules() { return complete_module_count; }

uint32_t ModuleIndexLimit() {
  return std::min(module_count.load(), kMaxModules);
}

const Module* KnownModule(uint32_t index) {
  return module_records[index].is_complete ? &module_records[index] : nullptr;
}

bool IsStillLoaded(const LoadedModule& module, SafeReader& reader) {
  dl_find_object object;
  void* address = reinterpret_cast<void*>(module.text.start);
  return module.is_permanent || (_dl_find_object(address, &object) == 0 &&
                                 IsSameModule(object, module, reader));
}

CodeAddress IdentifyCode(uintptr_t address, SafeReader& reader) {
  address = AddressOf(CodeAddress{address});
  const LoadedModule* module = FindModule(address, reader);
  return module != nullptr ? module->Tag(address) : CodeAddress{address};
}

const Module* ModuleOf(CodeAddress code) {
  if (const uint64_t tag = static_cast<uint64_t>(code) >> kAddressBits) {
    const bool is_ours =
        tag <= kMaxModules && ModuleAt(tag - 1).image.Contains(AddressOf(code));
    return is_ours ? &ModuleAt(tag - 1) : nullptr;
  }
  const Module* oldest = nullptr;
  for (const LoadedModule* module = permanent_modules; module != nullptr;
       module = module->next_permanent) {
    if (module->image.Contains(AddressOf(code))) oldest = module;
  }
  return oldest;
}

uintptr_t FunctionStart(CodeAddress code) {
  const auto* module = static_cast<const LoadedModule*>(ModuleOf(code));
  if (module == nullptr) return 0;
  const auto find_start = [&](SafeReader& reader) -> uintptr_t {
    const ByteSource source = module->Bytes(reader);
    const auto fde =
        FdeIndex(source, module->eh_frame_header).Find(AddressOf(code));
    return fde ? fde->code.start : 0;
  };
  if (module->is_permanent) {
    SafeReader reader;
    return find_start(reader);
  }

  const auto copies = std::make_unique_for_overwrite<PageCopies>();
  SafeReader reader(copies.get());
  if (!IsStillLoaded(*module, reader)) return 0;
  const uintptr_t start = find_start(reader);
  SafeReader afterwards(copies.get());
  return IsStillLoaded(*module, afterwards) ? start : 0;
}

}  // namespace tickwell::unwind
