#include "runtime/preload/connection.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "profiler/unwind/registers.h"
#include "runtime/preload/imports.h"

namespace tickwell::preload {
namespace {

constexpr long kWaitSliceNs = 10'000'000;
constexpr int kWaitSlices = 50;

struct Collector {
  char key[kKeyLength];
  uid_t uid;
  ino_t user_namespace;
  sockaddr_un abstract_address;
  socklen_t abstract_length;
  sockaddr_un file_address;
};
constinit Collector collector = {};

long Call(long number, auto... arguments) {
  return unwind::RawSyscall(number, (uintptr_t)arguments...);
}

// Returns the end of what it has written.
char* Append(char* out, std::string_view text) {
  return std::copy(text.begin(), text.end(), out);
}

uint64_t TakeNumber(const char*& text) {
  uint64_t number = 0;
  for (; *text >= '0' && *text <= '9'; ++text)
    number = 10 * number + *text - '0';
  if (*text == ' ') ++text;
  return number;
}

// Returns a socket, or a negative number.
long Dial() {
  const long fd = Call(SYS_socket, AF_UNIX,
                       SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0 ||
      Call(SYS_connect, fd, &collector.abstract_address,
           collector.abstract_length) == 0 ||
      Call(SYS_connect, fd, &collector.file_address, sizeof(sockaddr_un)) ==
          0) {
    return fd;
  }
  Call(SYS_close, fd);
  return -1;
}

// Anyone may take the socket's name once the recording is over. In another user
// namespace its owner cannot be told, and the key has to do.
bool IsCollectorsUser(const ucred& peer) {
  struct stat own = {};
  return peer.uid == collector.uid ||
         (Call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/user", &own, 0) == 0 &&
          own.st_ino != collector.user_namespace);
}

bool IsStopped(pid_t pid) {
  char path[32] = {};
  Append(std::to_chars(Append(path, "/proc/"), path + 20, pid).ptr, "/stat");
  const long fd = Call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  // "pid (name) state ...", where the name may hold anything.
  char text[64] = {};
  long at = Call(SYS_read, fd, text, sizeof(text) - 2);
  Call(SYS_close, fd);
  while (at > 0 && text[at] != ')') --at;
  return at > 0 && (text[at + 2] == 'T' || text[at + 2] == 't');
}

bool AwaitAnswer(long fd, pid_t peer) {
  pollfd answer = {.fd = static_cast<int>(fd), .events = POLLIN};
  for (int slice = 0; slice < kWaitSlices; ++slice) {
    timespec left = {0, kWaitSliceNs};  // The kernel counts it down.
    long ready = -EINTR;
    while (ready == -EINTR) ready = Call(SYS_ppoll, &answer, 1, &left, 0, 0);
    if (ready != 0) return ready > 0;
    if (IsStopped(peer)) return false;
  }
  return false;
}

void* MapShared(int fd, size_t bytes, int protection) {
  const long address = Call(SYS_mmap, 0, bytes, protection, MAP_SHARED, fd, 0);
  return address < 0 ? nullptr : reinterpret_cast<void*>(address);
}

bool Receive(long fd, Connection& connection) {
  Welcome welcome = {};
  iovec data = {&welcome, sizeof(welcome)};
  int fds[2] = {-1, -1};  // The board and the stream.
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(fds))] = {};
  msghdr message = {.msg_iov = &data,
                    .msg_iovlen = 1,
                    .msg_control = control,
                    .msg_controllen = sizeof(control)};
  const long size = Call(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC);
  const auto* rights = reinterpret_cast<const cmsghdr*>(control);
  if (rights->cmsg_type == SCM_RIGHTS) {
    std::memcpy(fds, CMSG_DATA(rights),
                std::min(sizeof(fds), rights->cmsg_len - CMSG_LEN(0)));
  }
  void* stream = nullptr;
  if (size == sizeof(welcome) &&
      std::ranges::equal(welcome.key, collector.key)) {
    if (connection.board == nullptr) {
      connection.board = static_cast<const Board*>(
          MapShared(fds[0], sizeof(Board), PROT_READ));
    }
    if (connection.board != nullptr) {
      stream = MapShared(fds[1], welcome.stream_bytes, PROT_READ | PROT_WRITE);
    }
  }
  for (const int each : fds) Call(SYS_close, each);
  if (stream == nullptr) return false;
  // A child that changes its user must not be able to write to it.
  Call(SYS_madvise, stream, welcome.stream_bytes, MADV_DONTFORK);
  connection.stream = stream;
  connection.stream_bytes = welcome.stream_bytes;
  return true;
}

}  // namespace

bool ReadCollectorVariable(const char* value) {
  if (value == nullptr || std::strlen(value) <= kKeyLength ||
      *value == kMutedMark)
    return false;
  std::memcpy(collector.key, value, kKeyLength);
  value += kKeyLength + 1;
  collector.uid = TakeNumber(value);
  collector.user_namespace = TakeNumber(value);

  sockaddr_un& abstract = collector.abstract_address;
  abstract.sun_family = collector.file_address.sun_family = AF_UNIX;
  const char* end = Append(Append(abstract.sun_path + 1, kSocketPrefix),
                           {collector.key, kKeyLength / 2});
  collector.abstract_length = end - reinterpret_cast<char*>(&abstract);
  if (std::strlen(value) + sizeof(kSocketFile) <= sizeof(abstract.sun_path)) {
    Append(Append(collector.file_address.sun_path, value), kSocketFile);
  }
  return true;
}

bool ConnectToCollector(Connection* connection) {
  const long fd = Dial();
  if (fd < 0) return false;
  ucred peer = {};
  socklen_t size = sizeof(peer);
  const bool is_connected =
      Call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
      IsCollectorsUser(peer) && AwaitAnswer(fd, peer.pid) &&
      Receive(fd, *connection);
  Call(SYS_close, fd);
  if (!is_connected) return false;
  Notice& notice = *static_cast<Notice*>(connection->stream);
  notice.pid = Call(SYS_getpid);
  if (&program_invocation_short_name != nullptr) {
    const std::string_view name = program_invocation_short_name;
    Append(notice.name,
           {name.data(), std::min(name.size(), sizeof(notice.name) - 1)});
  }
  return true;
}

}  // namespace tickwell::preload
