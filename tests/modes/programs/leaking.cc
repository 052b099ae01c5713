// Leaks known amounts, among blocks that it frees. It prints each function's
// name and the bytes that it has left.

#include <malloc.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <thread>
#include <vector>

#define KEPT extern "C" [[gnu::noinline]]

namespace {

constexpr int kRounds = 25'000;
constexpr size_t kPage = 4096;

struct Request {
  char bytes[4000];
};

struct alignas(256) Line {
  char bytes[256];
};

// Its destructor frees the leak, but only as the program exits.
std::vector<std::unique_ptr<Request>> cache;

void Use(const void* block) { asm volatile("" : : "r"(block) : "memory"); }

char* Map(size_t bytes, int protection = PROT_READ | PROT_WRITE) {
  return static_cast<char*>(
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace

KEPT size_t RememberRequest() {
  cache.push_back(std::make_unique<Request>());
  return sizeof(Request);
}

KEPT void ParseHeaders(int round) {
  std::map<int, std::string> headers;
  for (int i = 0; i < 20; ++i) headers[i].resize(20 + (round + 37 * i) % 900);
  Use(&headers);
}

KEPT size_t ByMalloc() { return Use(malloc(1000)), 1000; }

KEPT size_t ByCalloc() { return Use(calloc(11, 100)), 1100; }

KEPT size_t ByRealloc() {
  void* block = malloc(100);
  Use(block);
  return Use(realloc(block, 1200)), 1200;
}

KEPT size_t ByPosixMemalign() {
  void* block = nullptr;
  return posix_memalign(&block, 64, 1300) == 0 ? (Use(block), 1300) : 0;
}

KEPT size_t ByAlignedNew() { return Use(new Line[6]), 6 * sizeof(Line); }

KEPT size_t ByStrdup() {
  static const std::string text(1399, 'x');
  return Use(strdup(text.c_str())), 1400;
}

// Keeps the middle of one map, and another that has grown.
KEPT size_t ByMmap() {
  constexpr size_t kPart = 2000 * kPage;
  char* trimmed = Map(3 * kPart);
  munmap(trimmed, kPart);
  munmap(trimmed + 2 * kPart, kPart);
  Use(mremap(Map(kPart), kPart, 2 * kPart, MREMAP_MAYMOVE));
  munmap(Map(kPart), kPart);
  Use(Map(100 * kPart, PROT_NONE));
  return 3 * kPart;
}

KEPT void FreeElsewhere() {
  std::vector<std::unique_ptr<Request>> requests(5000);
  for (auto& request : requests) request = std::make_unique<Request>();
  std::thread([&] { requests.clear(); }).join();
}

// With the argument "throw", it also asks `new` for too much.
int main(int count, char** arguments) {
  cache.reserve(kRounds);
  std::map<std::string, size_t> left;
  for (int round = 0; round < kRounds; ++round) {
    ParseHeaders(round);
#define RUN(function) left[#function] += function()
    RUN(RememberRequest);
    RUN(ByMalloc);
    RUN(ByCalloc);
    RUN(ByRealloc);
    RUN(ByPosixMemalign);
    RUN(ByAlignedNew);
    RUN(ByStrdup);
  }
  RUN(ByMmap);
  // glibc keeps a block for a thread that has ended, and lends it to the next.
  // This way that block is not FreeElsewhere's.
  std::thread([] {}).join();
  FreeElsewhere();
  try {
    if (count == 2 && strcmp(arguments[1], "throw") == 0)
      return Use(new char[left.size() << 50]), 1;
  } catch (const std::bad_alloc&) {
  }
  for (const auto& [name, bytes] : left)
    printf("%s %zu\n", name.c_str(), bytes);
  return 0;
}
