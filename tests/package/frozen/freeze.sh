#!/usr/bin/env bash
# Keeps today's C headers in a folder named for TW_VERSION. Run it for a release,
# and add a program.c there that passes every struct that is new or has grown.
set -euo pipefail
cd "$(dirname "$0")/../../../runtime/include/tickwell"

version=$(sed -n 's/^#define TW_VERSION "\(.*\)"/\1/p' tickwell.h)
release=../../../tests/package/frozen/$version
# This fails for an earlier release, whose folder must never change.
mkdir "$release"
mkdir "$release/tickwell"
cp --parents adapter.h crash.h stats.h tickwell.h tickwell_lua.h \
  internal/{inline,linkage}.h "$release/tickwell"
