#!/usr/bin/env bash
# Usage: bench [vm|operations] [ARGUMENT...]; the default is both programs.
#
# Bazel builds them against Debian's Boost and Abseil, which are years old. Where
# micromamba can fetch conda-forge's, they are compiled again against those.
set -euo pipefail

peers=${XDG_CACHE_HOME:-$HOME/.cache}/tickwell/table-peers
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

has_new_peers() {
  [[ -n ${BUILD_WORKSPACE_DIRECTORY:-} ]] || return
  [[ -e $peers/lib/pkgconfig/absl_flat_hash_map.pc && -d $peers/include/boost ]] && return
  command -v micromamba >/dev/null &&
    micromamba create --quiet --yes --prefix "$peers" --override-channels \
      --channel conda-forge 'libboost-headers>=1.91' 'libabseil>=20260526' >&2
}

# compile PROGRAM FOLDER
compile() (
  cd "$BUILD_WORKSPACE_DIRECTORY"
  mkdir -p "$work/tickwell"
  ln -sf "$PWD/hashtable" "$PWD/stats" "$work/tickwell/"
  flags=(-O2 -DNDEBUG -I. "-I$work" -Iruntime/include -isystem "$peers/include")
  read -ra abseil < <(PKG_CONFIG_PATH=$peers/lib/pkgconfig pkg-config --libs absl_flat_hash_map)
  shopt -s nullglob
  objects=()
  for source in "$2"/*.c; do
    objects+=("$work/${source##*/}.o")
    cc "${flags[@]}" -c "$source" -o "${objects[-1]}"
  done
  c++ -std=c++20 "${flags[@]}" "$2"/*.cc bench/harness/harness.cc "${objects[@]}" \
    "${abseil[@]}" -lfmt "-Wl,-rpath,$peers/lib" -o "$work/$1"
)

# run PROGRAM FOLDER ARGUMENT...
run() {
  if has_new_peers; then
    compile "$1" "$2"
    "$work/$1" "${@:3}"
  else
    echo "conda-forge's Boost and Abseil are not at hand, so the peers are Debian's."
    "$2/$1" "${@:3}"
  fi
}

case ${1:-both} in
  vm) run vm bench/tables/vm "${@:2}" ;;
  operations) run operations bench/tables "${@:2}" ;;
  both)
    run vm bench/tables/vm
    run operations bench/tables
    ;;
  -*) run operations bench/tables "$@" ;;
  *) echo "usage: bench [vm|operations] [ARGUMENT...]" >&2 && exit 2 ;;
esac
