#!/usr/bin/env bash
# Counts the false alarms and the catches of `diff --fail-above 5` on real runs.
# Usage: check.sh TICKWELL FOLDER [NEIGHBOURS]
#
# Runs that FOLDER already has are not recorded again. NEIGHBOURS is the number
# of busy processes to start: by default, one for each core.
set -euo pipefail
tickwell=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
mkdir -p "$2"
cd "$2"
neighbours=${3:-$(nproc)}
trials=20

started=()
trap '((neighbours == 0)) || kill "${started[@]}"' EXIT
for ((i = 0; i < neighbours; i++)); do
  lua5.4 -e 'while true do local t = {} for i = 1, 2e6 do t[i] = i end end' &
  started+=($!)
done

false_alarms=0 caught=0
# Runs the check, and sets `blamed` to what it names, if it fails.
judge() {
  blamed=$("$tickwell" diff --fail-above 5 "$@" 2>&1 >/dev/null) && return
  [[ $blamed == *'grew by more than'* ]] || { echo "$blamed" >&2; exit 1; }
}
count() {
  local before=$1 same=$2 grown=$3 culprit=$4
  judge --before "$before"-* --after "$same"-*
  if [[ $blamed ]]; then false_alarms=$((false_alarms + 1)); echo "false alarm: $blamed"; fi
  judge --before "$before"-* --after "$grown"-*
  # Its callers must not share the blame.
  if [[ $blamed == *"total: $culprit "* && $blamed != *' total)'* ]]; then
    caught=$((caught + 1))
  else
    echo "missed: $grown $blamed"
  fi
}
status=0
conclude() {
  echo "$1: $false_alarms false alarms (at most 1), $caught caught (at least 18), in $trials trials"
  ((false_alarms <= 1 && caught >= 18)) || status=1
  false_alarms=0 caught=0
}

for trial in $(seq "$trials"); do
  for run in 1 2 3 4 5; do
    for side in before same slower; do
      file=$side$trial-$run.tw
      [[ -e $file ]] ||
        "$tickwell" record -o "$file" -- lua5.4 "$here/service.lua" "$side" 2>record.log ||
        { cat record.log >&2; exit 1; }
    done
  done
  count "before$trial" "same$trial" "slower$trial" render
done
conclude 'Five runs a side'

"${GO:-go}" build -o heap "$here/heap.go"
for trial in $(seq "$trials"); do
  ./heap 40 "heap$trial-1.pb.gz"
  ./heap 40 "alike$trial-1.pb.gz"
  ./heap 120 "leaky$trial-1.pb.gz"
  count "heap$trial" "alike$trial" "leaky$trial" main.fillCache
done
conclude 'Two Go heap profiles'
exit "$status"
