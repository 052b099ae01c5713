// Waits in known ways. Where it prints, each line is a name and the nanoseconds
// that it has measured.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <thread>
#include <vector>

#define KEPT extern "C" [[gnu::noinline]]

namespace {

int64_t Now() {
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

// Keeps the call before it from becoming a jump.
void Stay() { asm volatile(""); }

std::mutex pool_mutex;
std::condition_variable pool_has_work;
bool pool_is_closed = false;

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
std::shared_mutex table;
std::atomic<int64_t> waited_ns = 0;

}  // namespace

KEPT void WaitForWork() {
  std::unique_lock lock(pool_mutex);
  pool_has_work.wait(lock, [] { return pool_is_closed; });
}

// It ends in a jump to the release.
KEPT void UpdateLedger() {
  const int64_t start = Now();
  pthread_mutex_lock(&ledger);
  waited_ns += Now() - start;
  usleep(2000);
  pthread_mutex_unlock(&ledger);
}

KEPT void RebuildTable(std::atomic<bool>& is_held) {
  const std::unique_lock lock(table);
  is_held = true;
  usleep(200'000);
  Stay();
}

KEPT void ReadTable() {
  const int64_t start = Now();
  const std::shared_lock lock(table);
  waited_ns += Now() - start;
}

KEPT void Nap() {
  usleep(100'000);
  Stay();
}

KEPT void ReadPipe(int fd) {
  char byte = 0;
  if (read(fd, &byte, 1) != 1) abort();
}

KEPT void AwaitChild() {
  if (fork() == 0) _exit(usleep(100'000));
  wait(nullptr);
  Stay();
}

KEPT void AwaitThread() {
  std::thread([] { usleep(100'000); }).join();
  Stay();
}

namespace {

void Queue() {
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) {
    worker = std::jthread([] {
      for (int i = 0; i < 100; ++i) UpdateLedger();
    });
  }
}

void ShareTable() {
  std::atomic<bool> is_held = false;
  const std::jthread writer([&] { RebuildTable(is_held); });
  while (!is_held) usleep(100);
  const std::jthread readers[] = {std::jthread(ReadTable),
                                  std::jthread(ReadTable)};
}

void WaitInEachWay() {
  Nap();
  int ends[2];
  if (pipe(ends) != 0) abort();
  const std::jthread writer([&] {
    usleep(100'000);
    if (write(ends[1], "", 1) != 1) abort();
  });
  ReadPipe(ends[0]);
  AwaitChild();
  AwaitThread();
}

// A thread that has long been idle does a short job, and is idle again.
void WakeBriefly() {
  int ends[2];
  if (pipe(ends) != 0) abort();
  const std::jthread worker([&] {
    ReadPipe(ends[0]);
    const int64_t start = Now();
    Nap();
    waited_ns += Now() - start;
    ReadPipe(ends[0]);
  });
  for (int i = 0; i < 2; ++i) {
    usleep(400'000);
    if (write(ends[1], "", 1) != 1) abort();
  }
}

}  // namespace

// waiting SCENE IDLE_THREADS
int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string_view scene = arguments[1];
  std::vector<std::jthread> pool(atoi(arguments[2]));
  for (std::jthread& thread : pool) thread = std::jthread(WaitForWork);

  if (scene == "queue") Queue();
  if (scene == "table") ShareTable();
  if (scene == "each") WaitInEachWay();
  if (scene == "wake") WakeBriefly();
  if (scene == "input") getchar();
  printf("waited %ld\n", waited_ns.load());

  const std::lock_guard lock(pool_mutex);
  pool_is_closed = true;
  pool_has_work.notify_all();
  return 0;
}
