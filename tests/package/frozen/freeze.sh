#!/usr/bin/env bash
# Takes today's C headers and exported symbols as the ones to keep working. Run
# it for a release, and only while the tests of this folder's promises pass.
set -euo pipefail
cd "$(dirname "$0")/../../.."

bazel build //runtime:libtickwell.so
cp -r runtime/include/tickwell/{*.h,internal} tests/package/frozen/tickwell/
nm -Dj --defined-only bazel-bin/runtime/libtickwell.so | LC_ALL=C sort >tests/package/frozen/symbols.txt
