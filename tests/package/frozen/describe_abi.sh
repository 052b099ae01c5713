#!/usr/bin/env bash
# describe_abi.sh INCLUDE_FOLDER prints, sorted, what a compiled program relies
# on in the C headers: prototypes, constants, and the places of fields. A struct
# that starts with its size may grow, so only the others' sizes are given.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
for header in "$1"/tickwell/{tickwell,adapter,crash,stats,tickwell_lua}.h; do
  # Not every release has them all.
  if [[ -e $header ]]; then echo "#include <tickwell/${header##*/}>"; fi
done >"$work/all.c"
gcc -I "$1" -fsyntax-only -aux-info "$work/prototypes" "$work/all.c"

# A line for each "struct NAME { ... }", and for each constant.
declarations=$(gcc -I "$1" -E -P "$work/all.c" | tr '\n' ' ' |
  grep -oP 'struct tw_\w+ \{[^}]*|\bTW_\w+(?= =)')
{
  cat <<'C'
#include <stdio.h>
#define CONSTANT(name) printf(#name " = %lld\n", (long long)name);
#define SIZE(name) printf(#name " size %zu\n", sizeof(struct name));
#define FIELD(name, field) printf(#name "." #field " at %zu size %zu\n", \
    offsetof(struct name, field), sizeof(((struct name*)0)->field));
int main(void) {
C
  while read -r first name _ fields; do
    if [[ $first == TW_* ]]; then
      echo "CONSTANT($first)"
      continue
    fi
    if [[ $fields != 'size_t size;'* ]]; then echo "SIZE($name)"; fi
    grep -oP '\(\*\K\w+|\w+(?=(\[\w+\])?;)' <<<"$fields" | sed "s/.*/FIELD($name, &)/"
  done <<<"$declarations"
  echo '}'
} >>"$work/all.c"
gcc -I "$1" "$work/all.c" -o "$work/all"
{
  "$work/all"
  grep -oP 'extern \K.*\b(tw|luaopen)_\w+ \(.*' "$work/prototypes"
} | sort
