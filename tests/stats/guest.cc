// A library with a table of its own, which exports none of its C++.

#include "tickwell/hashtable/flat_set.h"

extern "C" [[gnu::visibility("default")]] void FillGuestTable() {
  using namespace tickwell;
  static FlatSet<int, Named<"guest", DefaultTraits<int>>, std::allocator<int>,
                 TableMode::kStats>
      table;
  for (int i = 0; i < 20; ++i) table.insert(i);
}
