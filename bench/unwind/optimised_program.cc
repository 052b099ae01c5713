// Two seconds of ordinary C++: threads, containers, strings and exceptions.

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

void CountWords(int depth, std::map<std::string, int>& counts) {
  std::vector<std::string> words(20);
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = std::to_string(std::sin(depth * 100.0 + i));
  }
  std::sort(words.begin(), words.end());
  for (const std::string& word : words) ++counts[word];
  if (depth == 0) throw std::runtime_error("the bottom");
  CountWords(depth - 1, counts);
}

void Work() {
  while (clock() < 2 * CLOCKS_PER_SEC) {
    std::map<std::string, int> counts;
    try {
      CountWords(30, counts);
    } catch (const std::runtime_error&) {
    }
  }
}

}  // namespace

int main() {
  const std::jthread other(Work);
  Work();
}
