// The hash table has no C API, so a C program keeps its use in a file like
// this.

#include <tickwell/hashtable/flat_set.h>

extern "C" int count_remainders(int divisor) {
  tickwell::FlatSet<int> squares;
  for (int n = 0; n < divisor; ++n) squares.insert(n * n % divisor);
  return static_cast<int>(squares.size());
}
