// After each line of input, prints the nanoseconds that one lock and unlock
// take. With an argument, the process has had a second thread, so glibc uses
// atomics.

#include <cstdio>
#include <ctime>
#include <mutex>
#include <thread>

int main(int count, char**) {
  constexpr int kPairs = 1'000'000;
  if (count > 1) std::thread([] {}).join();
  std::mutex mutex;
  while (getchar() == '\n') {
    const clock_t start = clock();
    for (int i = 0; i < kPairs; ++i) const std::lock_guard lock(mutex);
    printf("%f\n", 1e9 * (clock() - start) / CLOCKS_PER_SEC / kPairs);
    fflush(stdout);
  }
}
