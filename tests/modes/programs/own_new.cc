// A plugin with its own `new`. Run returns zero if that is the one that it
// gets.

#include <cstdlib>

namespace {
int calls = 0;
}

void* operator new(size_t bytes) {
  ++calls;
  return malloc(bytes);
}

void operator delete(void* block) noexcept { free(block); }
void operator delete(void* block, size_t) noexcept { free(block); }

extern "C" int Run() {
  const int before = calls;
  operator delete(operator new(8));
  return calls == before + 1 ? 0 : 1;
}
