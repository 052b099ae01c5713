// The C++ part of a program in C.

#include <tickwell/hashtable/flat_set.h>

extern "C" int count_remainders(int divisor) {
  tickwell::FlatSet<int> squares;
  for (int n = 0; n < divisor; ++n) squares.insert(n * n % divisor);
  return static_cast<int>(squares.size());
}
