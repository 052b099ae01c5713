#!/usr/bin/env bash
# A table with statistics off has the size and the lookup code of one whose
# source has had every trace of its monitor cut out.
set -euo pipefail
work=${TEST_TMPDIR:?}

for copy in whole cut; do
  mkdir -p "$work/$copy/tickwell"
  cp -rL hashtable stats "$work/$copy/tickwell/"
done
core=$work/cut/tickwell/hashtable/internal/core.h
chmod -R u+w "$work/cut"
perl -0pi -e 's/monitor\.Now\(\)/0/g; s/(?<!\.)monitor\.\w+\([^;]*;/;/g;
  s/\[\[no_unique_address\]\] Watcher monitor;//;
  s/size_t wrong = [^;]*;|\+\+wrong;//g;' "$core"
perl -pi -e 's/core_\.monitor\.stamp\(\)/{}/' "${core%/*}/table.h"
if grep -E '\bmonitor[.;]' "$core" | grep -v '#include'; then exit 1; fi

cat >"$work/lookup.cc" <<'EOF'
#include "tickwell/hashtable/flat_map.h"
using Numbers = tickwell::FlatMap<long, long>;
using Words = tickwell::FlatMap<std::string, long>;
size_t Sizes() { return sizeof(Numbers) << 16 | sizeof(Numbers::iterator); }
long Find(const Numbers& table, long key) {
  const auto found = table.find(key);
  return found == table.end() ? -1 : found->second;
}
bool Has(const Words& table, std::string_view key) { return table.contains(key); }
EOF

# Label numbers depend on how much was parsed, and comments name the copy.
assembly() {
  c++ -std=c++20 -O2 -DNDEBUG -S -o - "-I$work/$1" "${@:2}" "$work/lookup.cc" |
    sed -E 's/\.L[A-Z]*[0-9]+/.L/g; /^#/d'
}
assembly cut >"$work/none.s"
assembly whole >"$work/off.s"
assembly whole -DTICKWELL_STATS=1 >"$work/on.s"
diff "$work/none.s" "$work/off.s"
if cmp -s "$work/none.s" "$work/on.s"; then
  echo 'statistics made no difference, so the comparison shows nothing'
  exit 1
fi
