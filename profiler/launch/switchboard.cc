#include "profiler/launch/switchboard.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

// Neither side can then make the other's access fault.
constexpr int kSizeSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

Descriptor MakeMemory(const char* name, size_t bytes) {
  Descriptor file(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  return file && ftruncate(file.get(), bytes) == 0 ? std::move(file)
                                                   : Descriptor();
}

// A name that starts with a zero is abstract.
Descriptor Listen(const std::string& name) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (name.size() >= sizeof(address.sun_path)) return {};
  name.copy(address.sun_path, name.size());
  Descriptor fd(
      socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const bool is_listening =
      fd &&
      bind(fd.get(), reinterpret_cast<sockaddr*>(&address),
           offsetof(sockaddr_un, sun_path) + name.size()) == 0 &&
      listen(fd.get(), SOMAXCONN) == 0;
  return is_listening ? std::move(fd) : Descriptor();
}

// A host's own profile numbers its perf events from 3, and its handler must
// tell those from ours.
Descriptor ReserveHighNumber(int any_fd) {
  constexpr rlim_t kHighNumber = 1000;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return Descriptor(fcntl(any_fd, F_DUPFD_CLOEXEC,
                          std::min(kHighNumber, limit.rlim_cur - 1)));
}

}  // namespace

Status Switchboard::Open(const std::string& folder, size_t stream_bytes) {
  stream_bytes_ = stream_bytes;
  TW_RETURN_IF_ERROR(MakeStreamMemory());
  std::array<uint8_t, preload::kKeyLength / 2> random = {};
  if (getentropy(random.data(), random.size()) != 0)
    return FailWithErrno("make", "a key");
  key_ = fmt::format("{:02x}", fmt::join(random, ""));
  struct stat user_namespace = {};
  stat("/proc/self/ns/user", &user_namespace);
  address_ = fmt::format("{} {} {} {}", key_, geteuid(), user_namespace.st_ino,
                         folder);

  Descriptor abstract =
      Listen('\0' + (preload::kSocketPrefix + key_.substr(0, key_.size() / 2)));
  if (!abstract) return FailWithErrno("open", "the recorder's socket");
  sockets_.push_back(std::move(abstract));
  const std::string path = folder + preload::kSocketFile;
  if (Descriptor named = Listen(path);
      named && chmod(path.c_str(), 0666) == 0) {
    sockets_.push_back(std::move(named));
  }

  bell_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  perf_alias_ = ReserveHighNumber(bell_.get());
  board_file_ = MakeMemory("tickwell-board", sizeof(preload::Board));
  board_ = MapForWriting<preload::Board>(board_file_, sizeof(preload::Board));
  if (!perf_alias_ || board_ == nullptr ||
      fcntl(board_file_.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE | kSizeSeals) !=
          0) {
    return FailWithErrno("make", "memory to share with the command");
  }
  board_->perf_fd = perf_alias_.get();
  return {};
}

void Switchboard::Start() {
  listener_ = std::thread([this] { HoldBoardAndListen(); });
  while (board_->is_over()) FutexWait(board_->owner, 0, kSecondNs);
}

void Switchboard::Close() {
  sockets_.clear();
  if (!listener_.joinable()) return;
  board_->owner = 0;
  ++board_->bell;
  FutexWakeAll(board_->bell);
  listener_.join();
}

std::vector<int> Switchboard::sockets() const {
  std::vector<int> fds;
  fds.reserve(sockets_.size());
  for (const Descriptor& socket : sockets_) fds.push_back(socket.get());
  return fds;
}

std::optional<Switchboard::Call> Switchboard::Accept(int socket) const {
  Call call = {Descriptor(
      accept4(socket, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK))};
  socklen_t size = sizeof(call.peer);
  if (!call.socket || getsockopt(call.socket.get(), SOL_SOCKET, SO_PEERCRED,
                                 &call.peer, &size) != 0) {
    return std::nullopt;
  }
  return call;
}

Mapping<StreamHeader> Switchboard::SendStream(const Call& call,
                                              bool is_read_from_outside) {
  const Result<Descriptor> file = MakeStreamMemory();
  auto stream =
      file ? MapForWriting<StreamHeader>(*file, stream_bytes_) : nullptr;
  if (stream == nullptr) return nullptr;
  stream->is_read_from_outside = is_read_from_outside;
  preload::Welcome welcome = {.stream_bytes = stream_bytes_};
  key_.copy(welcome.key, sizeof(welcome.key));
  iovec data = {&welcome, sizeof(welcome)};
  const int fds[] = {board_file_.get(), file->get()};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(fds))] = {};
  const msghdr message = {.msg_iov = &data,
                          .msg_iovlen = 1,
                          .msg_control = control,
                          .msg_controllen = sizeof(control)};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = {.cmsg_len = CMSG_LEN(sizeof(fds)),
             .cmsg_level = SOL_SOCKET,
             .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), fds, sizeof(fds));
  if (sendmsg(call.socket.get(), &message, MSG_NOSIGNAL) < 0) return nullptr;
  return stream;
}

Result<Descriptor> Switchboard::MakeStreamMemory() const {
  Descriptor file = MakeMemory("tickwell-stream", stream_bytes_);
  if (file && fcntl(file.get(), F_ADD_SEALS, kSizeSeals) == 0) return file;
  return FailWithErrno("make", "memory to share with the command");
}

// The kernel takes the board's owner word for a lock that this thread holds,
// and clears it however the thread ends. The list that says so is in private
// memory.
void Switchboard::HoldBoardAndListen() {
  static robust_list_head list;
  static robust_list entry;
  entry.next = &list.list;
  list = {.list = {&entry},
          .futex_offset = reinterpret_cast<char*>(&board_->owner) -
                          reinterpret_cast<char*>(&entry)};
  syscall(SYS_set_robust_list, &list, sizeof(list));
  board_->owner = gettid();
  FutexWakeAll(board_->owner);
  while (!board_->is_over()) {
    FutexWait(board_->bell, 0, 3600 * kSecondNs);
    eventfd_write(bell_.get(), 1);
  }
}

}  // namespace tickwell
