#include "runtime/api/own_symbols.h"

#include <cxxabi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "profiler/base/files.h"
#include "profiler/record/os/call_on_stack.h"
#include "profiler/symbolize/elf_copy.h"
#include "profiler/symbolize/plain_symbol.h"
#include "profiler/symbolize/symbol_table.h"

namespace tickwell::api {
namespace {

// The demangler recurses, and the host may be calling from a fiber.
constexpr size_t kDemanglerStackBytes = size_t{2} << 20;

std::string DemangleOnOwnStack(std::string_view symbol) {
  struct Job {
    std::string mangled;
    std::unique_ptr<char, decltype(&std::free)> name{nullptr, std::free};
  } job = {std::string(PlainSymbol(symbol))};
  if (!job.mangled.starts_with("_Z")) return job.mangled;
  void* stack =
      mmap(nullptr, kDemanglerStackBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  TickwellCallOnStack(
      &job,
      [](void* argument) {
        Job& given = *static_cast<Job*>(argument);
        given.name.reset(abi::__cxa_demangle(given.mangled.c_str(), nullptr,
                                             nullptr, nullptr));
      },
      static_cast<char*>(stack) + kDemanglerStackBytes);
  munmap(stack, kDemanglerStackBytes);
  return job.name ? job.name.get() : job.mangled;
}

class SymbolTableNamer final : public AddressNamer {
 public:
  explicit SymbolTableNamer(ElfCopy binary)
      : binary_(std::move(binary)), debug_file_(ReadDebugFile()) {
    binary_.CheckIsWhole(damage_);
    symbols_.emplace(binary_, debug_file_ ? &*debug_file_ : nullptr,
                     DemangleOnOwnStack, damage_);
  }

  std::span<const SourceFrame> Lookup(uint64_t address) override {
    frame_ = {};
    if (binary_.IsCode(address)) frame_.function = symbols_->Find(address).name;
    return {&frame_, 1};
  }

  // A host's own recorder has named each frame by its function's start.
  std::optional<uint64_t> FunctionStart(uint64_t) const override {
    return std::nullopt;
  }

  const std::string& damage() const override { return damage_.first(); }

  bool has_symbol_table() const override {
    return binary_.FindSection(".symtab") != nullptr || debug_file_;
  }

 private:
  std::optional<ElfCopy> ReadDebugFile() const {
    const std::string& id = binary_.build_id();
    if (id.size() <= 2 || binary_.FindSection(".symtab") != nullptr)
      return std::nullopt;
    const std::string path = fmt::format("/usr/lib/debug/.build-id/{}/{}.debug",
                                         id.substr(0, 2), id.substr(2));
    Result<ElfCopy> file = ElfCopy::Read(path, path);
    if (!file || file->build_id() != id) return std::nullopt;
    return std::move(*file);
  }

  ElfCopy binary_;
  std::optional<ElfCopy> debug_file_;
  Damage damage_;
  std::optional<SymbolTable> symbols_;
  SourceFrame frame_;
};

// How the kernel shows a mapped file that has been removed or replaced.
constexpr char kDeletedMark[] = " (deleted)";

// This still opens the running program after an upgrade has replaced its file.
constexpr char kOwnProgram[] = "/proc/thread-self/exe";

bool IsOwnProgram(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  target.resize(std::max<ssize_t>(
      readlink(kOwnProgram, target.data(), target.size()), 0));
  return target == path || target == path + kDeletedMark;
}

bool IsMappedButReplaced(const std::string& path) {
  const Result<std::string> maps = ReadFile("/proc/thread-self/maps");
  return maps && maps->find(fmt::format(" {}{}\n", path, kDeletedMark)) !=
                     std::string::npos;
}

Result<std::unique_ptr<AddressNamer>> OpenOwnBinary(
    const std::string& path, const std::string& build_id) {
  const bool is_program = IsOwnProgram(path);
  if (!is_program && build_id.empty() && IsMappedButReplaced(path)) {
    return Fail("{}: removed or replaced since it was loaded", path);
  }
  Result<ElfCopy> binary = ElfCopy::Read(path, is_program ? kOwnProgram : path);
  TW_RETURN_IF_ERROR(binary);
  TW_RETURN_IF_ERROR(binary->CheckIsAsRecorded(build_id));
  return std::make_unique<SymbolTableNamer>(std::move(*binary));
}

}  // namespace

Profile NameOwnFrames(Profile profile, Naming naming) {
  return NameFramesWith(std::move(profile), OpenOwnBinary, naming);
}

}  // namespace tickwell::api
