#!/usr/bin/env bash
# duktape_check.sh PACKAGE: adds statistics to the string table of Debian's
# Duktape, and checks the verdict on its own hash and on spoiled ones.
set -euo pipefail
package=$(realpath "$1")
duktape=/usr/share/duktape
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

sed -E -f - "$duktape/duktape.c" >duktape.c <<'SED'
/^#include "duktape.h"/a #include <tickwell/stats.h>
/duk_uint32_t st_size;/a tw_stats* stats;
/^DUK_INTERNAL duk_hstring \*duk_heap_strtable_intern\(/,/^}/ {
  /duk_uint32_t strhash;/a size_t passed = 0;
  /strhash = /a if (!heap->stats) heap->stats = tw_stats_open("strings", TW_STATS_CHAINED);
  /^\t\t\treturn h;/i tw_stats_lookup(heap->stats, 1, passed);
  /h_next;/a ++passed;
  /_do_intern/i tw_stats_resize(heap->stats, heap->st_count, heap->st_size);
  /_do_intern/i tw_stats_insert(heap->stats, strhash, passed);
}
/^\tduk_heap_strtable_free\(heap\);/a tw_stats_close(heap->stats);
SED
added=$(diff "$duktape/duktape.c" duktape.c | grep -c '^>' || true)
echo "lines added: $added"
((added <= 15))
sed -i '/^DUK_INTERNAL duk_uint32_t duk_heap_hashstring/,/^}/s/return hash;/return SPOIL;/' duktape.c

# Keeps every word of its input as a property name, and then runs a script.
cat >host.c <<'C'
#include "duktape.h"
int main(void) {
  duk_context* vm = duk_create_heap_default();
  duk_push_object(vm);
  for (char word[256]; scanf("%*[^A-Za-z_]%255[A-Za-z0-9_]", word) == 1;) {
    duk_push_true(vm);
    duk_put_prop_string(vm, -2, word);
  }
  duk_put_global_string(vm, "words");
  duk_eval_string(vm, "Object.keys(words).map(function (w) { return w.toUpperCase(); })");
  duk_destroy_heap(vm);
}
C

# expect CAUSE HASH
expect() {
  cc "-DSPOIL=$2" -I"$duktape" -I"$package/include" duktape.c host.c -lm \
    -L"$package/lib" "-Wl,-rpath,$package/lib" -ltickwell
  cause=$(TICKWELL_STATS=json ./a.out <"$duktape/duktape.c" 2>&1 | grep -oP '"cause":"\K[a-z-]+')
  echo "$2: $cause"
  [[ $cause == "$1" ]]
}
expect healthy hash
expect constant-hash 7
expect few-hash-bits 'hash & 1023'
expect stuck-low-bits 'hash << 4'
expect equal-hashes '(len < 2 ? 0 : str[0] << 8 | str[len - 1]) * 2654435761u + len'
