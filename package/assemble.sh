#!/usr/bin/env bash
# assemble.sh TARBALL FILE...: puts each file in its place, and packs them.
set -euo pipefail

tarball=$1
shift
stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT

# put PLACE: writes standard input there.
put() { install -D -m644 /dev/stdin "$stage/$1"; }

header=$(printf '%s\n' "$@" | grep '/tickwell\.h$')
version=$(sed -n 's/^#define TW_VERSION "\(.*\)"/\1/p' "$header")
with_version() { sed "s/@VERSION@/$version/" "$1"; }

for file in "$@"; do
  name=${file##*/}
  case /$file in
    */cli/tickwell) install -D "$file" "$stage/bin/$name" ;;
    *.so) install -D "$file" "$stage/lib/$name" ;;
    *.a) put "lib/$name" <"$file" ;;
    *.pc) with_version "$file" | put "lib/pkgconfig/$name" ;;
    *.cmake) with_version "$file" | put "lib/cmake/tickwell/$name" ;;
    */include/tickwell/*) put "include/tickwell/${file##*include/tickwell/}" <"$file" ;;
    */hashtable/*) put "include/tickwell/hashtable/${file##*hashtable/}" <"$file" ;;
    */stats/*) put "include/tickwell/stats/${file##*stats/}" <"$file" ;;
    */LICENSE) put "share/doc/tickwell/$name" <"$file" ;;
    */write_manual)
      "$file" man | put share/man/man1/tickwell.1
      "$file" bash | put share/bash-completion/completions/tickwell
      "$file" zsh | put share/zsh/site-functions/_tickwell
      ;;
    *) echo "$file has no place in the package" >&2 && exit 1 ;;
  esac
done

mkdir -p "$stage/lib/lua/5.4" "$stage/lib/python"
ln -s ../../libtickwell_lua.so "$stage/lib/lua/5.4/tickwell.so"
ln -s ../libtickwell_cpython.so "$stage/lib/python/tickwell.so"

# The notices of what is compiled in.
for package in libabsl-dev libcli11-dev libexpected-dev libfmt-dev libiberty-dev \
  libprotozero-dev libsimdjson-dev libxxhash-dev rapidjson-dev zlib1g-dev; do
  notice=/usr/share/doc/$package/copyright
  if [[ -e $notice ]]; then put "share/doc/tickwell/notices/${package%-dev}" <"$notice"; fi
done

chmod -R u+w,go+rX "$stage"
tar -C "$stage" --sort=name --mtime=@0 --owner=0 --group=0 -czf "$tarball" \
  bin include lib share
