// Builds and drops small word indexes, with three allocations for each word.
// After each line of input it does one round, and prints the seconds of CPU
// time that the process took for it.

#include <cstdint>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>
#include <vector>

namespace {

size_t BuildIndex(uint64_t seed) {
  std::map<std::string, std::vector<int>> index;
  for (int place = 0; place < 200; ++place) {
    seed = seed * 6364136223846793005 + 1;
    std::string word(16 + (seed >> 58),
                     static_cast<char>('a' + (seed >> 40) % 26));
    index[std::move(word)].push_back(place);
  }
  return index.size();
}

}  // namespace

int main() {
  while (getchar() == '\n') {
    const clock_t start = clock();
    size_t words = 0;
    for (uint64_t seed = 0; seed < 1000; ++seed) words += BuildIndex(seed);
    printf("%f\n", words != 0 ? 1.0 * (clock() - start) / CLOCKS_PER_SEC : 0);
    fflush(stdout);
  }
}
