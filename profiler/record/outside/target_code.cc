#include "profiler/record/outside/target_code.h"

#include <climits>

#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

// A program that has only just started may not have been relocated.
constexpr int kTriesAtARuntime = 4;

std::string LinkOf(pid_t pid, const char* name) {
  std::string target(PATH_MAX, '\0');
  target.resize(std::max<ssize_t>(
      0, readlink(fmt::format("/proc/{}/{}", pid, name).c_str(), target.data(),
                  target.size())));
  return target;
}

}  // namespace

class TargetCode::Prober final : public adapter::OtherProcess {
 public:
  Prober(TargetCode& code, const MappedModule& module,
         unwind::SafeReader& reader)
      : code_(code), module_(module), reader_(reader) {}

  adapter::Range FindSymbol(const adapter::Binary&,
                            std::string_view name) override {
    const adapter::Range exported = module_.FindExported(reader_, name);
    if (exported.start == 0) return module_.FindInSymbolTable(name);
    // A program that uses a library's variable has the copy that counts.
    for (const auto& other : code_.modules_) {
      if (!other->binary().is_program) continue;
      if (const adapter::Range copy = other->FindExported(reader_, name);
          copy.start != 0)
        return copy;
    }
    return exported;
  }

  std::vector<adapter::NativeFunction> FunctionsOf(
      const adapter::Binary&, size_t least_bytes) override {
    return module_.Functions(reader_, least_bytes);
  }

  std::string Copy(adapter::Range range) override {
    constexpr size_t kMostBytes = 64 << 20;
    const size_t size = range.end - range.start;
    std::string bytes(size <= kMostBytes ? size : 0, '\0');
    return code_.Read(range.start, bytes.data(), bytes.size()) ? bytes : "";
  }

  uint32_t DefineVmState(const char* name) override {
    auto& states = code_.vm_states_;
    if (!code_.has_own_capture_ && !states.contains(name)) {
      const uint32_t state = std::size(kStandardVmStates) + states.size();
      states[name] = state;
      code_.stream_.Post({VmId::kNone, tickwell::DefineVmState{state, name}});
    }
    return states[name];
  }

 private:
  TargetCode& code_;
  const MappedModule& module_;
  unwind::SafeReader& reader_;
};

TargetCode::TargetCode(pid_t pid, Descriptor memory, const TargetStream& stream,
                       std::span<const adapter::RuntimeFinder> finders,
                       bool has_own_capture)
    : pid_(pid),
      memory_(std::move(memory)),
      stream_(stream),
      finders_(finders),
      has_own_capture_(has_own_capture) {}

std::shared_ptr<const CodeView> TargetCode::view() const {
  const std::lock_guard lock(view_mutex_);
  return view_;
}

unwind::AddressSpace TargetCode::SpaceOf(const CodeView& view) const {
  return {.memory_fd = memory_.get(),
          .modules = view.modules,
          .rules = rules_.get()};
}

bool TargetCode::Refresh() {
  const std::lock_guard lock(mutex_);
  if (NowNs() < earliest_refresh_ns_) return false;
  Rebuild();
  return true;
}

void TargetCode::RefreshIfDue(bool is_asleep) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const bool is_due =
      !is_asleep && NowNs() >= std::max(next_refresh_ns_, earliest_refresh_ns_);
  if (!std::exchange(has_new_vm_, false) && !is_due) return;
  refresh_gap_ns_ =
      std::clamp(2 * refresh_gap_ns_, 10 * kMillisecondNs, kSecondNs);
  next_refresh_ns_ = NowNs() + refresh_gap_ns_;
  Rebuild();
}

void TargetCode::NoteOwnVm(VmId vm, Describer describer) {
  const std::lock_guard lock(mutex_);
  vms_[describer] = vm;
  has_new_vm_ = true;
}

void TargetCode::NoteOwnVmState(uint32_t state, const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (vm_states_.size() < kMaxVmStates) vm_states_[name] = state;
}

bool TargetCode::is_gone() const {
  // Nothing is mapped there, which is an error only while the memory exists.
  char byte = 0;
  return pread(memory_.get(), &byte, 1, 0) == 0;
}

void TargetCode::Rebuild() {
  // Short maps are read at once, as a program that is loading needs.
  constexpr int64_t kFreeReadingNs = 200'000;
  constexpr int64_t kRestForEachNs = 20;
  const int64_t start_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  const auto fresh = std::make_shared<CodeView>();
  fresh->regions = ParseMemoryMap(ReadProcessFile(pid_, "maps"));
  earliest_refresh_ns_ =
      NowNs() + kRestForEachNs * (ReadClock(CLOCK_THREAD_CPUTIME_ID) -
                                  start_ns - kFreeReadingNs);
  if (fresh->regions.empty() || is_gone()) return;

  const auto copies = std::make_unique_for_overwrite<unwind::PageCopies>();
  const unwind::AddressSpace space = SpaceOf(*fresh);
  unwind::SafeReader reader(copies.get(), space);
  std::vector<const MappedModule*> mapped;
  const MappedRegion* start = nullptr;
  for (const MappedRegion& region : fresh->regions) {
    const bool is_file = region.inode != 0 || region.path == kVdsoPath;
    // A linker may map a file's first page twice.
    if (is_file && region.offset == 0 &&
        !(start != nullptr && start->inode == region.inode &&
          start->range.end == region.range.start))
      start = &region;
    if (!region.is_executable || !is_file || start == nullptr ||
        start->inode != region.inode)
      continue;
    const MappedModule* module = ModuleAt(*start, reader);
    if (module == nullptr || (!mapped.empty() && mapped.back() == module))
      continue;
    mapped.push_back(module);
    fresh->modules.push_back(&module->loaded());
  }
  const auto is_mapped = [&](const MappedModule* module) {
    return std::ranges::count(mapped, module) != 0;
  };
  fresh->runtimes = view()->runtimes;
  fresh->runtimes_found = view()->runtimes_found;
  std::erase_if(fresh->runtimes, [&](const auto& runtime) {
    return !is_mapped(runtime.module);
  });
  std::erase_if(searches_, [&](const Search& search) {
    return !is_mapped(search.module);
  });
  // One that comes back is searched anew, under another index.
  for (const auto& module : modules_) {
    if (!is_mapped(module.get())) module->NoteUnloaded();
  }
  FindRuntimes(*fresh, reader);
  const std::lock_guard lock(view_mutex_);
  view_ = fresh;
}

const MappedModule* TargetCode::ModuleAt(const MappedRegion& start,
                                         unwind::SafeReader& reader) {
  for (const auto& module : modules_) {
    if (module->IsAt(start)) return module.get();
  }
  const uint32_t index = unwind::kMaxModules - 1 - modules_.size();
  if (index < kLowestModuleIndex) return nullptr;
  const std::string program = LinkOf(pid_, "exe");
  const bool is_program =
      program == start.path || program == start.path + " (deleted)";
  auto module =
      MappedModule::Read(reader, start, index,
                         is_program ? fmt::format("/proc/{}/exe", pid_) : "");
  if (module == nullptr) return nullptr;

  const unwind::LoadedModule& loaded = module->loaded();
  ModuleRecord record = {
      .index = index,
      .build_id_size = static_cast<uint16_t>(loaded.build_id.size()),
      .bias = loaded.bias,
      .start = loaded.image.start,
      .end = loaded.image.end,
      .text_start = loaded.text.start};
  std::ranges::copy(loaded.build_id, record.build_id);
  // The kernel spells a path from our root if it can, and not from the
  // process's.
  std::string_view path = loaded.path.substr(0, PATH_MAX);
  if (const std::string root = LinkOf(pid_, "root");
      root != "/" && path.starts_with(root + "/"))
    path.remove_prefix(root.size());
  stream_.Post(RecordKind::kModule, record, path);
  for (const adapter::RuntimeFinder& finder : finders_)
    searches_.push_back({module.get(), &finder});
  return modules_.emplace_back(std::move(module)).get();
}

void TargetCode::FindRuntimes(CodeView& view, unwind::SafeReader& reader) {
  const auto is_settled = [&](Search& search) {
    const Describer describer = search.finder->describer;
    if (has_own_capture_ && !vms_.contains(describer)) return false;
    if (!search.module->IsWhollyMapped(view.regions)) {
      if (!std::exchange(search.has_waited, true))
        next_refresh_ns_ = refresh_gap_ns_ = 0;
      return false;
    }
    Prober prober(*this, *search.module, reader);
    std::optional<adapter::FoundRuntime> found =
        search.finder->find(prober, search.module->binary());
    if (!found) return true;
    if (!found->problem.empty()) {
      if (++search.failures == kTriesAtARuntime) stream_.Warn(found->problem);
      return search.failures == kTriesAtARuntime;
    }
    const auto [vm, is_new] =
        vms_.try_emplace(describer, static_cast<VmId>(vms_.size() + 1));
    if (is_new) stream_.Post({vm->second, CodeEvent(AddVm{describer})});
    view.runtimes.push_back({vm->second, std::move(*found), search.module});
    ++view.runtimes_found;
    return true;
  };
  std::vector<Search> unsettled;
  for (Search& search : searches_) {
    if (!is_settled(search)) unsettled.push_back(search);
  }
  searches_ = std::move(unsettled);
}

}  // namespace tickwell
