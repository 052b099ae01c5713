#!/usr/bin/env bash
# seal.sh ARCHIVE OBJECT... [--member NAME OBJECT...]...
#
# Links the first objects and libstdc++ into one object, the core, and makes
# every symbol but tw_* local to it. So the host's operator new, fmt and C++
# library, if it has any, neither replace ours nor are replaced, just as with
# libtickwell.so.
#
# Each member is another such object, which a link takes in only if it is called.
# It shares what the core has, through hidden symbols that end in ".tickwell".
set -euo pipefail
export LC_ALL=C

archive=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

members=()
list=$work/core.inputs
while (($# > 0)); do
  if [[ $1 == --member ]]; then
    members+=("$2")
    list=$work/$2.inputs
    shift
  else
    echo "$1" >>"$list"
  fi
  shift
done

defined() { nm --defined-only --extern-only -j "$@" | sort -u; }

# declare_hidden OBJECT NAMES SUFFIX LABEL: assembles an object that gives those
# of the core's symbols a suffix, and defines them if LABEL is ":".
declare_hidden() {
  join "$work/$2" "$work/types" | awk -v suffix="$3" -v label="$4" '{
    name = $1 suffix
    print ".globl " name "; .hidden " name
    print $2 == "TLS" ? ".type " name ", %tls_object; .section .tbss, \"awT\", %nobits" : ".text"
    if (label) print name label " .zero 1"
  }' | as --noexecstack -o "$work/$1"
}

# Of an object: those that no other object can name.
private_variables() {
  objdump -t "$1" | awk '$2 == "l" && $3 == "O" && $4 ~ /^\.(bss|data)/ && $4 !~ /\.rel\.ro/ { print $NF }' | sort -u
}

# link NAME [ARGUMENT...]: keeps what NAME's tw_* functions need.
link() {
  defined "@$work/$1.inputs" | grep '^tw_' >"$work/$1.exports"
  sed 's/^/--undefined=/' "$work/$1.exports" >"$work/roots"
  # Dissolving the groups keeps the host's linker from discarding our copy of an
  # inline function for its own.
  ld.bfd -r --force-group-allocation --gc-sections "@$work/roots" -o "$work/$1.o" \
    "${@:2}" "@$work/$1.inputs" \
    "$(g++ -print-file-name=libstdc++.a)" "$(g++ -print-file-name=libgcc_eh.a)"
  # objcopy makes weak symbols local, but not GNU's unique ones. And gold cannot
  # collect garbage around libstdc++'s probes once their group is gone.
  nm "$work/$1.o" |
    awk 'BEGIN { print "# objcopy refuses an empty list." } $2 == "u" { print $3 }' >"$work/unique"
  objcopy "--weaken-symbols=$work/unique" -R .note.stapsdt -R .stapsdt.base "$work/$1.o"
}

# seal NAME weaken|globalize: hides all but its tw_* functions, and binds its
# shared symbols in that way.
seal() {
  sed 's/$/.tickwell/' "$work/$1.shared" >"$work/shared"
  paste "$work/$1.shared" "$work/shared" >"$work/renamed"
  objcopy "--keep-global-symbols=$work/$1.exports" "$work/$1.o"
  objcopy "--redefine-syms=$work/renamed" "--globalize-symbols=$work/shared" "$work/$1.o"
  objcopy "--$2-symbols=$work/shared" "$work/$1.o"
  declare_hidden hidden.o "$1.shared" .tickwell ""
  ld.bfd -r -o "$work/tickwell_$1.o" "$work/$1.o" "$work/hidden.o"
}

# Compilers refer to this one weakly, which takes nothing out of an archive.
link core --undefined=__cxa_pure_virtual
# Stand-ins keep a member from bringing its own copies. They end up weak, so the
# core's take their place.
readelf -sW "$work/core.o" |
  awk '$5 ~ /GLOBAL|WEAK/ && $7 != "UND" && $8 !~ /^tw_/ { print $8, $4 }' | sort -u -k1,1 >"$work/types"
cut -d' ' -f1 "$work/types" >"$work/offered"
declare_hidden stand_ins.o offered "" :

for member in "${members[@]}"; do
  link "$member" --allow-multiple-definition --undefined=tw_version "$work/stand_ins.o"
  if comm -12 <(private_variables "$work/core.o") <(private_variables "$work/$member.o") | grep tickwell; then
    echo "$member would have its own copy of those variables of the core" >&2
    exit 1
  fi
  objdump -r "$work/$member.o" | awk '{ sub(/[-+]0x.*/, "", $3); print $3 }' | sort -u |
    comm -12 - "$work/offered" >"$work/$member.shared"
  comm -23 "$work/offered" "$work/$member.shared" >"$work/unused"
  objcopy "--strip-symbols=$work/unused" "$work/$member.o"
  seal "$member" weaken
done
sort -u "$work"/*.shared -o "$work/core.shared"
seal core globalize

ar rcsD "$archive" "$work"/tickwell_*.o
