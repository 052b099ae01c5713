#include "profiler/launch/executable.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>

#include "profiler/base/search_path.h"
#include "profiler/launch/exports.h"
#include "runtime/include/preload_protocol.h"
#include "runtime/include/watch_protocol.h"

extern "C" const ElfW(Ehdr) __ehdr_start;  // Our own program's.

namespace tickwell {
namespace {

constexpr int kMaxInterpreters = 4;  // The kernel's limit.
constexpr char kAlternatives[] =
    "use `perf record` and open its `perf script` output with tickwell";

bool GainsPrivileges(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return false;
  return ((info.st_mode & S_ISUID) != 0 && info.st_uid != getuid()) ||
         ((info.st_mode & S_ISGID) != 0 && info.st_gid != getgid()) ||
         (getuid() != 0 &&
          getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

// Empty unless the file starts with "#!".
std::string InterpreterOf(int fd) {
  char start[256];
  const ssize_t size = pread(fd, start, sizeof(start), 0);
  const std::string_view text(start, size < 0 ? 0 : size);
  if (!text.starts_with("#!")) return {};
  const std::string_view rest =
      text.substr(std::min(text.find_first_not_of(" \t", 2), text.size()));
  return std::string(rest.substr(0, rest.find_first_of(" \t\n")));
}

bool IsLinkedDynamically(Elf* elf, const GElf_Ehdr& header) {
  for (int i = 0; i < header.e_phnum; ++i) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf, i, &segment) && segment.p_type == PT_INTERP)
      return true;
  }
  return false;
}

// Why its allocations or locks will not be seen, or nothing.
std::string WhyUnwatched(const ElfFile& program, const Modes& modes) {
  if (!modes.alloc && !modes.lock) return {};
  if (program.FindSection(".go.buildinfo") != nullptr) {
    return " is a Go program, whose allocations and locks Tickwell cannot see; "
           "use Go's own profiles, which Tickwell reads";
  }
  if (const ElfSection* loader = program.FindSection(".interp");
      loader != nullptr &&
      ByteReader(loader->bytes).ReadString().find("musl") !=
          std::string_view::npos) {
    return " uses musl, in which Tickwell cannot see allocations or locks";
  }
  return modes.alloc && ExportsSymbol(program, "malloc")
             ? preload::kHasOwnMalloc
             : "";
}

// For a program that is linked dynamically.
Warnings UnseenIn(int fd, const std::string& path, const Modes& modes) {
  const Result<ElfFile> program = ElfFile::Open(path, fd);
  if (!program) return {};
  const std::string name = path.substr(path.rfind('/') + 1);
  Warnings warnings;
  if (const std::string why = WhyUnwatched(*program, modes); !why.empty())
    warnings.push_back(name + why);
  if (program->FindSection(TW_LIBRARY_SECTION) != nullptr &&
      !ExportsSymbol(*program, preload::kJoinSymbol)) {
    warnings.push_back(
        name +
        " has a private copy of libtickwell, so any frames that it reports "
        "there are missing; link it with -rdynamic, or with libtickwell.so");
  }
  return warnings;
}

Result<Warnings> CheckElf(int fd, const std::string& path, const Modes& modes,
                          bool may_be_static) {
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
  const absl::Cleanup ender = [elf] { elf_end(elf); };
  GElf_Ehdr header;
  if (gelf_getehdr(elf, &header) == nullptr) return {};
  if (header.e_machine != __ehdr_start.e_machine) {
    return Fail("{} is built for another processor than this tickwell", path);
  }
  if (IsLinkedDynamically(elf, header)) return UnseenIn(fd, path, modes);
  if (may_be_static) {
    if (!modes.needs_hooks()) return {};
    return Warnings{path +
                    " is statically linked, so Tickwell sees only its time, "
                    "and not its allocations, locks or tasks"};
  }
  return Fail(
      "{} is statically linked, so the sampler cannot be loaded into it; link "
      "it dynamically or with libtickwell, or record its CPU or wall time with "
      "perf allowed and without --engine timer",
      path);
}

}  // namespace

tl::expected<std::string, NotRunnable> FindExecutable(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (IsExecutableFile(name)) return name;
    const bool exists = access(name.c_str(), F_OK) == 0;
    return tl::unexpected(NotRunnable{
        exists ? kExitNotExecutable : kExitNotFound,
        fmt::format("cannot run {}: {}", name,
                    exists ? "it is not an executable file" : "no such file")});
  }
  const char* variable = getenv("PATH");
  if (auto path = FindProgram(variable != nullptr ? variable : "/bin:/usr/bin",
                              name, EmptyEntry::kIsCurrentFolder))
    return *path;
  return tl::unexpected(NotRunnable{
      kExitNotFound, fmt::format("cannot run {}: command not found", name)});
}

Result<Warnings> CheckCanBeSampled(const std::string& path, const Modes& modes,
                                   bool can_sample_from_outside) {
  std::string program = path;
  for (int level = 0; level <= kMaxInterpreters; ++level) {
    const int fd = open(program.c_str(), O_RDONLY | O_CLOEXEC);
    const absl::Cleanup closer = [fd] { close(fd); };
    if (std::string interpreter = InterpreterOf(fd); !interpreter.empty()) {
      program = std::move(interpreter);
      continue;
    }
    if (GainsPrivileges(program)) {
      return Fail(
          "{} is setuid or otherwise privileged, so the loader will not load "
          "the sampler into it; run tickwell as its owner, or {}",
          program, kAlternatives);
    }
    return CheckElf(fd, program, modes, can_sample_from_outside);
  }
  return {};
}

}  // namespace tickwell
