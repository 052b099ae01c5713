// A host with an operator new and a {fmt} of its own, which Tickwell must
// neither use nor replace. It profiles its use of the hash table into out.tw.

#include <fmt/core.h>
#include <tickwell/hashtable/flat_map.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <tickwell/tickwell.hpp>

namespace {

alignas(64) char arena[1 << 20];
std::atomic<size_t> arena_used = 0;
std::atomic<int> allocations = 0;

}  // namespace

void* operator new(size_t bytes) {
  ++allocations;
  const size_t rounded = (bytes / 64 + 1) * 64;
  const size_t start = arena_used.fetch_add(rounded);
  if (start + rounded > sizeof(arena)) throw std::bad_alloc();
  return arena + start;
}
void operator delete(void* /*block*/) noexcept {}
void operator delete(void* /*block*/, size_t /*bytes*/) noexcept {}

std::string fmt::vformat(string_view /*fmt*/, format_args /*args*/) {
  return "the host's fmt";
}

extern "C" [[gnu::noinline]] void count_remainders(
    tickwell::FlatMap<int, int>& counts) {
  for (int n = 0; n < 1009; ++n) ++counts[n * n % 1009];
}

int main() {
  tickwell::FlatMap<int, int> counts;
  count_remainders(counts);
  std::printf("%zu remainders\n", counts.size());
  const int before = allocations;
  if (before == 0) std::puts("the table did not use the host's operator new");

  tw::Profile profile = tw::StartProfile();
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 4;) {
    count_remainders(counts);
  }
  const tw_status saved = tw_profile_save(profile.get(), "out.tw", nullptr);
  tw_profile_save(profile.get(), "no/out.tw", nullptr);
  profile.reset();
  std::printf("%s\n%d allocations by Tickwell\n", tw_last_error(),
              allocations - before);
  return saved != TW_OK;
}
