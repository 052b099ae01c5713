#include "tests/torture/scenes/scene.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace tickwell::torture {
namespace {

[[gnu::noinline]] uint64_t Descend(uint64_t value, int depth) {
  if (depth > 0) return Descend(value * 31 + depth, depth - 1) ^ value >> 7;
  double sum = 1;
  for (int i = 0; i < 200; ++i)
    sum = sum * 0.5 + static_cast<double>(value >> i % 64 & 1023);
  return value + static_cast<uint64_t>(sum * 1e6);
}

}  // namespace

std::string scratch_folder;

void Require(bool holds, const char* what) {
  if (holds) return;
  dprintf(STDERR_FILENO, "not so: %s (%m; %s)\n", what, tw_last_error());
  _exit(1);
}

uint64_t Churn(uint64_t seed, int steps) {
  volatile int& error = errno;
  error = EDOM;
  for (int step = 0; step < steps; ++step) seed = Descend(seed, seed % 12);
  Require(error == EDOM, "errno is kept");
  return seed;
}

}  // namespace tickwell::torture
