#include "profiler/process/host_files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <climits>
#include <sstream>

#include "profiler/base/files.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

constexpr uid_t kNobody = 65534;

std::string PathOfDescriptor(int fd) {
  return fmt::format("/proc/self/fd/{}", fd);
}

// While it lives, this thread opens files as another user would.
class BorrowedRights {
 public:
  explicit BorrowedRights(const HostView& view)
      : is_needed_(geteuid() == 0 && view.uid != 0) {
    if (!is_needed_) return;
    own_groups_.resize(getgroups(0, nullptr));
    own_groups_.resize(
        std::max(0, getgroups(own_groups_.size(), own_groups_.data())));
    // glibc's setgroups would change every thread.
    const bool has_groups =
        syscall(SYS_setgroups, view.groups.size(), view.groups.data()) == 0;
    setfsgid(view.gid);
    setfsuid(view.uid);
    // These two report no failure, but give the value in force.
    has_failed_ = !has_groups || static_cast<gid_t>(setfsgid(-1)) != view.gid ||
                  static_cast<uid_t>(setfsuid(-1)) != view.uid;
  }
  BorrowedRights(const BorrowedRights&) = delete;
  BorrowedRights& operator=(const BorrowedRights&) = delete;
  ~BorrowedRights() {
    if (!is_needed_) return;
    const int saved_errno = errno;
    setfsuid(geteuid());
    setfsgid(getegid());
    syscall(SYS_setgroups, own_groups_.size(), own_groups_.data());
    errno = saved_errno;
  }

  bool has_failed() const { return has_failed_; }

 private:
  const bool is_needed_;
  bool has_failed_ = false;
  std::vector<gid_t> own_groups_;
};

// Opening a device can have effects, so `place` was opened with O_PATH.
Descriptor ReopenIfRegular(const Descriptor& place) {
  struct stat info = {};
  if (!place || fstat(place.get(), &info) != 0) return {};
  if (!S_ISREG(info.st_mode)) {
    errno = EINVAL;
    return {};
  }
  return Descriptor(open(PathOfDescriptor(place.get()).c_str(),
                         O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace

Descriptor HostView::Open(const std::string& path, Links last_link) const {
  static const Descriptor own_root(open("/", O_PATH | O_CLOEXEC));
  const int root_fd = (root ? *root : own_root).get();
  const std::string inside =
      "./" + (path.starts_with('/') ? path : directory + "/" + path);
  const int flags =
      O_PATH | O_CLOEXEC | (last_link == Links::kRefuse ? O_NOFOLLOW : 0);
  const BorrowedRights rights(*this);
  if (rights.has_failed()) {
    errno = EPERM;
    return {};
  }
  const open_how how = {.flags = static_cast<uint64_t>(flags),
                        .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  Descriptor place;
  // A rename anywhere can make the kernel ask for another try.
  for (int tries = 0; !place && (tries == 0 || (errno == EAGAIN && tries < 10));
       ++tries) {
    place = Descriptor(
        syscall(SYS_openat2, root_fd, inside.c_str(), &how, sizeof(how)));
  }
  // Before Linux 5.6 a link can lead out of the root, still with these rights.
  if (!place && (errno == ENOSYS || errno == EPERM)) {
    place = Descriptor(openat(root_fd, inside.c_str(), flags));
  }
  return ReopenIfRegular(place);
}

HostFiles::HostFiles(const ucred& peer)
    : proc_(
          open(fmt::format("/proc/{}", peer.pid).c_str(), O_PATH | O_CLOEXEC)),
      memory_(OpenInProc("mem", O_RDONLY)),
      view_{.uid = peer.uid, .gid = peer.gid} {
  if (Descriptor root = OpenInProc("root", O_PATH)) {
    view_.root = std::make_shared<Descriptor>(std::move(root));
  }
}

Descriptor HostFiles::Open(const std::string& path) {
  if (Look() || view_.uid != 0) return view_.Open(path);
  HostView nobodys = view_;
  nobodys.uid = nobodys.gid = kNobody;
  nobodys.groups.clear();
  return nobodys.Open(path);
}

Descriptor HostFiles::OpenMappedAt(uintptr_t address) const {
  std::istringstream maps(ReadInProc("maps"));
  for (std::string line; std::getline(maps, line);) {
    uintptr_t start = 0;
    uintptr_t end = 0;
    if (sscanf(line.c_str(), "%lx-%lx", &start, &end) == 2 &&
        start <= address && address < end) {
      return ReopenIfRegular(OpenInProc(
          fmt::format("map_files/{:x}-{:x}", start, end).c_str(), O_PATH));
    }
  }
  return {};
}

const HostView& HostFiles::LatestView() {
  Look();
  return view_;
}

bool HostFiles::Read(uintptr_t address, void* out, size_t size) const {
  return pread(memory_.get(), out, size, address) == static_cast<ssize_t>(size);
}

bool HostFiles::HasLeftItsProgram() const {
  // Nothing is mapped there, which is an error only while the memory exists.
  char byte = 0;
  return pread(memory_.get(), &byte, 1, 0) == 0;
}

bool HostFiles::Look() {
  const std::string status = ReadInProc("status");
  // Real, effective, saved, and for files.
  const std::vector<uint64_t> uids = StatusNumbers(status, "Uid");
  const std::vector<uint64_t> gids = StatusNumbers(status, "Gid");
  Descriptor root = OpenInProc("root", O_PATH);
  const std::string root_path = LinkInProc("root");
  std::string directory = LinkInProc("cwd");
  if (view_.directory.empty()) view_.directory = WorkingDirectory();
  // Checked last: a setuid program must not lend its rights to what came
  // before.
  if (uids.size() != 4 || gids.size() != 4 || HasLeftItsProgram()) return false;

  if (uids[3] != 0 || memory_) {
    const std::vector<uint64_t> groups = StatusNumbers(status, "Groups");
    view_.uid = uids[3];
    view_.gid = gids[3];
    view_.groups.assign(groups.begin(), groups.end());
  }
  if (root) view_.root = std::make_shared<Descriptor>(std::move(root));
  if (root_path != "/" && directory.starts_with(root_path)) {
    directory = directory.size() > root_path.size()
                    ? directory.substr(root_path.size())
                : directory.empty() ? ""
                                    : "/";
  }
  if (!directory.empty()) view_.directory = std::move(directory);
  return true;
}

Descriptor HostFiles::OpenInProc(const char* name, int flags) const {
  return Descriptor(openat(proc_.get(), name, flags | O_CLOEXEC));
}

std::string HostFiles::ReadInProc(const char* name) const {
  return ReadFile(PathOfDescriptor(proc_.get()) + "/" + name).value_or("");
}

std::string HostFiles::LinkInProc(const char* name) const {
  char path[PATH_MAX];
  return {path, static_cast<size_t>(std::max<ssize_t>(
                    0, readlinkat(proc_.get(), name, path, sizeof(path))))};
}

}  // namespace tickwell
