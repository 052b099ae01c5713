#include "profiler/unwind/module_rules.h"

#include <chrono>
#include <utility>
#include <vector>

#include "profiler/unwind/cfi_rows.h"
#include "profiler/unwind/instructions.h"
#include "profiler/unwind/reclaim.h"
#include "profiler/unwind/rule_table.h"

namespace tickwell::unwind {

struct CompiledPages : Retirable {
  explicit CompiledPages(const LoadedModule& owner)
      : module(owner),
        tables((owner.text.end - owner.text.start) / kPageBytes + 1) {}
  ~CompiledPages() override {
    for (const auto& table : tables) delete table.load();
  }

  const LoadedModule& module;
  // Pages count from the start of the module's text.
  std::vector<std::atomic<const RuleTable*>> tables;
  CompiledPages* next_unloadable = nullptr;
};

namespace {

// A request is (module index + 1) << 32 | page, with kAskedAgain once repeated.
// One that is overwritten will be made again.
constexpr uint64_t kAskedAgain = uint64_t{1} << 63;
constexpr size_t kRequestSlots = 509;
constinit std::atomic<uint64_t> page_requests[kRequestSlots];
constinit std::atomic<bool> any_page_wanted = false;

CompiledPages* unloadable_pages = nullptr;  // Under WriterMutex().

SIGNAL_SAFE void AskForPage(const LoadedModule& module, uintptr_t page) {
  const uint64_t request = (uint64_t{module.index} + 1) << 32 | page;
  std::atomic<uint64_t>& slot = page_requests[request % kRequestSlots];
  const uint64_t last = slot.load(std::memory_order_relaxed);
  if ((last & ~kAskedAgain) == request) {
    slot = request | kAskedAgain;
    any_page_wanted = true;
  } else if ((last & kAskedAgain) == 0) {
    slot.store(request, std::memory_order_relaxed);
  }
}

SIGNAL_SAFE Rule FindCompiledRule(const LoadedModule& module,
                                  uintptr_t offset) {
  const ReadSection section;
  const CompiledPages* pages = module.compiled;
  if (pages == nullptr) return {};
  const RuleTable* table = pages->tables[offset / kPageBytes];
  return table != nullptr ? table->Find(offset % kPageBytes) : Rule();
}

SIGNAL_SAFE Rule RuleBetweenFunctions(FdeIndex& index, uintptr_t address,
                                      SafeReader& reader) {
  constexpr uintptr_t kMaxPaddingBytes = 64;
  const auto next = index.At(index.PositionOf(address) + 1);
  if (!next || next->code.start - address > kMaxPaddingBytes) {
    return Rule(Rule::kNoInformation);
  }
  // A return to a function's first byte was planted there, as by makecontext.
  if (next->code.start == address + 1) return Rule(Rule::kRoot);
  // glibc's __memcpy_chk and its like run on into the next function.
  return IsPadding({address, next->code.start}, reader)
             ? kEntryRule
             : Rule(Rule::kNoInformation);
}

[[gnu::noinline]] SIGNAL_SAFE Rule InterpretRule(const LoadedModule& module,
                                                 uintptr_t address,
                                                 SafeReader& reader) {
  const ByteSource source = module.Bytes(reader);
  FdeIndex index(source, module.eh_frame_header);
  if (const auto fde = index.Find(address)) {
    CfiRows rows(source, *fde);
    return rows.AdvanceTo(address) ? rows.rule() : Rule(Rule::kNoInformation);
  }
  const Rule rule = RuleBetweenFunctions(index, address, reader);
  if (!index.ok()) return {};
  // The loader's entry code has no FDE.
  const bool is_entry = module.is_loader && rule.kind() == Rule::kNoInformation;
  return is_entry ? Rule(Rule::kRoot) : rule;
}

// Null if the module was not there both before and after.
std::unique_ptr<RuleTable> CompilePage(const LoadedModule& module,
                                       uintptr_t page, PageCopies* copies) {
  const uintptr_t start = module.text.start + page * kPageBytes;
  const AddressRange code = {start, start + kPageBytes};
  SafeReader reader(copies);
  if (!IsStillLoaded(module, reader)) return nullptr;

  auto table = std::make_unique<RuleTable>();
  const ByteSource source = module.Bytes(reader);
  FdeIndex index(source, module.eh_frame_header);
  const uint32_t last = index.PositionOf(code.end - 1);
  for (uint32_t i = index.PositionOf(start); i <= last && index.ok(); ++i) {
    if (const auto fde = index.At(i)) table->Add(source, *fde, code);
  }
  table->ShrinkToFit();

  SafeReader afterwards(copies);
  if (!index.ok() || !IsStillLoaded(module, afterwards)) return nullptr;
  return table;
}

void CompileAndPublish(const LoadedModule& module, uintptr_t page,
                       PageCopies* copies) {
  auto table = CompilePage(module, page, copies);
  if (table == nullptr) return;
  if (!module.is_permanent) {
    // It could have been swapped out and back in between the two checks.
    const auto again = CompilePage(module, page, copies);
    if (again == nullptr || *again != *table) return;
  }

  const std::lock_guard lock(WriterMutex());
  CompiledPages* pages = module.compiled;
  if (pages == nullptr) {
    module.compiled = pages = new CompiledPages(module);
    if (!module.is_permanent) {
      pages->next_unloadable = std::exchange(unloadable_pages, pages);
    }
  }
  if (pages->tables[page] == nullptr) pages->tables[page] = table.release();
}

}  // namespace

Rule FindModuleRule(const LoadedModule& module, uintptr_t address,
                    SafeReader& reader) {
  if (!module.text.Contains(address)) return Rule(Rule::kNotCode);
  if (reader.space() != nullptr) return InterpretRule(module, address, reader);
  const uintptr_t offset = address - module.text.start;
  const Rule rule = FindCompiledRule(module, offset);
  if (rule.kind() == Rule::kUnknown) {
    AskForPage(module, offset / kPageBytes);
  } else if (rule.kind() != Rule::kNoInformation) {
    return rule;
  }
  return InterpretRule(module, address, reader);
}

void CompileWantedPages() {
  if (!any_page_wanted.exchange(false)) return;
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::milliseconds(2);
  const auto copies = std::make_unique_for_overwrite<PageCopies>();
  for (std::atomic<uint64_t>& slot : page_requests) {
    const uint64_t request = slot;
    if ((request & kAskedAgain) == 0) continue;
    if (Clock::now() > deadline) {
      any_page_wanted = true;
      return;
    }
    CompileAndPublish(ModuleAt(((request & ~kAskedAgain) >> 32) - 1),
                      static_cast<uint32_t>(request), copies.get());
    slot = 0;
  }
}

void DropTablesOfUnloadedModules() {
  const std::lock_guard lock(WriterMutex());
  for (CompiledPages** link = &unloadable_pages; *link != nullptr;) {
    CompiledPages* pages = *link;
    dl_find_object object;
    const LoadedModule& module = pages->module;
    if (_dl_find_object(reinterpret_cast<void*>(module.text.start), &object) ==
            0 &&
        reinterpret_cast<uintptr_t>(object.dlfo_eh_frame) ==
            module.eh_frame_header) {
      link = &pages->next_unloadable;
      continue;
    }
    *link = pages->next_unloadable;
    module.compiled = nullptr;
    Retire(std::unique_ptr<Retirable>(pages));
  }
  FreeRetired();
}

}  // namespace tickwell::unwind
