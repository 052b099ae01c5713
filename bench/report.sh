#!/usr/bin/env bash
# Runs the named suites, or all, and prints each figure beside its target.
set -euo pipefail

if (($# == 0)); then
  for program in bench/*/bench; do
    set -- "$@" "$(basename "$(dirname "$program")")"
  done
fi
for suite in "$@"; do
  if [[ ! -x bench/$suite/bench ]]; then
    echo "there is no suite called $suite" >&2
    exit 2
  fi
  "bench/$suite/bench"
done
