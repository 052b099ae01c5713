#include "profiler/launch/name_sources.h"

#include <sys/resource.h>

#include "profiler/base/files.h"
#include "profiler/causes/causes.h"
#include "profiler/formats/original_places.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/symbolize/elf_file.h"
#include "profiler/symbolize/jit_frames.h"
#include "profiler/symbolize/native_frames.h"
#include "profiler/symbolize/stack_rewriter.h"
#include "profiler/symbolize/unused_rows.h"

namespace tickwell {
namespace {

// The rest are for clocks and files.
size_t MostFilesKeptOpen() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur / 4;
}

// On the wall clock.
int64_t StartOf(pid_t pid) {
  const std::optional<ProcessStat> stat = ReadProcessStat(pid);
  return stat ? ReadClock(CLOCK_REALTIME) - ReadClock(CLOCK_BOOTTIME) +
                    stat->start_ns
              : INT64_MAX;
}

Result<Descriptor> OpenBinary(const HostModule& module, HostFiles& files) {
  // One process must not spoil the names of others that have the real one.
  const auto is_the_one = [&](const Descriptor& file) {
    const Result<ElfFile> elf =
        file ? ElfFile::Open(module.path, file.get()) : Fail("");
    return elf && elf->build_id() == module.build_id;
  };
  Descriptor by_path = files.Open(module.path);
  const int cause = errno;
  if (is_the_one(by_path)) return by_path;
  if (Descriptor mapped = files.OpenMappedAt(module.text_start);
      is_the_one(mapped)) {
    return mapped;
  }
  if (by_path) return Fail("{}: changed since it was loaded", module.path);
  if (cause == EINVAL) return Fail("{}: not a regular file", module.path);
  errno = cause;
  return FailWithErrno("open", module.path);
}

}  // namespace

NameSources::NameSources(std::string folder)
    : folder_(std::move(folder)), start_unix_ns_(ReadClock(CLOCK_REALTIME)) {}

void NameSources::AddModule(const HostModule& module, HostFiles& files) {
  const std::lock_guard lock(mutex_);
  const std::pair key(module.path, module.build_id);
  const auto known = binaries_.find(key);
  if (module.path == kVdsoPath || (known != binaries_.end() && known->second))
    return;
  if (binaries_.size() < MostFilesKeptOpen()) {
    binaries_.insert_or_assign(key, OpenBinary(module, files));
  }
}

void NameSources::AddProcessWithUnknownCode(pid_t pid, pid_t own_pid,
                                            const HostView& view) {
  const std::lock_guard lock(mutex_);
  if (processes_.contains(pid) || processes_.size() < MostFilesKeptOpen()) {
    processes_.insert_or_assign(
        pid, Process{own_pid, view, std::min(start_unix_ns_, StartOf(pid))});
  }
}

std::string NameSources::PathOfLog(pid_t pid, preload::CodeLog log) const {
  return log == preload::CodeLog::kJitDump
             ? fmt::format("{}/jit-{}.dump", folder_, pid)
             : fmt::format("{}/copies-{}.map", folder_, pid);
}

Profile NameSources::Name(Profile profile) const {
  profile = NameJitFramesFrom(std::move(profile), [this](uint64_t pid) {
    std::vector<JitFolder> folders;
    if (!folder_.empty()) folders.push_back({folder_, pid});
    const std::lock_guard lock(mutex_);
    const auto found = processes_.find(pid);
    if (found == processes_.end()) return folders;
    const HostView& view = found->second.view;
    for (const std::string& path : {view.directory, std::string("/tmp")}) {
      folders.push_back(
          {path, static_cast<uint64_t>(found->second.own_pid),
           found->second.start_unix_ns, [view](const std::string& file) {
             return view.Open(file, HostView::Links::kRefuse).Release();
           }});
    }
    return folders;
  });
  profile = NameNativeFramesFrom(WithOriginalPlaces(std::move(profile)),
                                 [this](auto& path, auto& build_id) {
                                   return FindBinary(path, build_id);
                                 });
  NameCauses(profile);
  return profile;
}

Profile NameSources::WithOriginalPlaces(Profile profile) const {
  std::map<pid_t, std::vector<Thread*>> threads_by_process;
  for (Thread* thread : AllThreads(profile))
    threads_by_process[thread->pid].push_back(thread);
  bool is_changed = false;
  for (const auto& [pid, threads] : threads_by_process) {
    std::unique_lock lock(mutex_);
    const auto found = processes_.find(pid);
    if (found == processes_.end()) continue;
    const HostView view = found->second.view;
    lock.unlock();
    is_changed |=
        ApplySourceMaps(profile, threads, [&](const std::string& path) {
          const Descriptor file = view.Open(path);
          Result<std::string> text =
              file ? ReadFile(fmt::format("/proc/self/fd/{}", file.get()))
                   : Fail("");
          return text ? std::optional(std::move(*text)) : std::nullopt;
        });
  }
  return is_changed ? DropUnusedRows(std::move(profile)) : std::move(profile);
}

Result<int> NameSources::FindBinary(const std::string& path,
                                    const std::string& build_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = binaries_.find({path, build_id});
  if (found != binaries_.end()) return found->second.map(&Descriptor::get);
  // An ordinary user has no rights that its own processes lack.
  if (path == kVdsoPath || geteuid() != 0) return -1;
  return Fail(
      "{}: there were too many binaries to keep open; raise `ulimit -n`", path);
}

}  // namespace tickwell
