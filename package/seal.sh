#!/usr/bin/env bash
# seal.sh ARCHIVE OBJECT...
#
# Links the objects and libstdc++ into one object, and makes every symbol but
# tw_* local to it. So the host's operator new, fmt and C++ library, if it has
# any, neither replace ours nor are replaced, just as with libtickwell.so.
set -euo pipefail

archive=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
object=$work/tickwell.o

nm --defined-only --extern-only -j "$@" | grep '^tw_' | sort -u >"$work/exports"
sed 's/^/--undefined=/' "$work/exports" >"$work/roots"
# Dissolving the groups keeps the host's linker from discarding our copy of an
# inline function for its own.
ld.bfd -r --force-group-allocation --gc-sections "@$work/roots" -o "$object" "$@" \
  "$(g++ -print-file-name=libstdc++.a)" "$(g++ -print-file-name=libgcc_eh.a)"
# objcopy makes weak symbols local, but not GNU's unique ones.
nm "$object" | awk '$2 == "u" { print $3 }' >"$work/unique"
objcopy "--weaken-symbols=$work/unique" "$object"
objcopy "--keep-global-symbols=$work/exports" "$object"
ar rcsD "$archive" "$object"
