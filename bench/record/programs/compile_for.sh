#!/usr/bin/env bash
# compile_for.sh SECONDS: compiles a different file, or at a different level, each
# time, until that much time has passed.
set -euo pipefail

uses=(
  'regex:std::regex_search(v[0], std::regex(v[1]))'
  'future:std::async([=] { return n; }).get()'
  'filesystem:std::distance(std::filesystem::recursive_directory_iterator(v[0]), {})'
  'random:[=] { std::mt19937 r(n); return std::poisson_distribution<>(n)(r) + std::binomial_distribution<>(n)(r); }()'
  'map:[=] { std::map<std::string, std::multimap<int, std::deque<long>>> m; m[v[0]].emplace(n, n); return m.size(); }()'
  'algorithm:[=] { std::vector<std::string> s(v, v + n); std::ranges::stable_sort(s); std::ranges::sort(s); return s.size(); }()'
  'variant:std::visit([](auto a, auto b) { return sizeof(a) + sizeof(b); }, std::variant<int, char, std::string>(n), std::variant<int, long, float>(n))'
  'unordered_map:[=] { std::unordered_map<std::string, std::function<int()>> m; return m[v[0]](); }()'
)
while true; do
  for level in -O2 -O0 -O3 -Os -O1; do
    for use in "${uses[@]}"; do
      if ((SECONDS >= $1)); then exit; fi
      printf '#include <%s>\n' "${use%%:*}" deque functional string vector |
        cat - <(echo "int main(int n, char** v) { return ${use#*:}; }") |
        g++ -std=c++20 -g "$level" -S -o /dev/null -xc++ -
    done
  done
done
