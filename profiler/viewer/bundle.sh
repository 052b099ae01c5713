#!/usr/bin/env bash
# Prints the C++ source that implements assets.h.
# Usage: bundle.sh MAIN.ts MAIN.css
set -euo pipefail

define() {
  printf 'std::string_view tickwell::%s() { return R"asset(' "$1"
  esbuild "$2" --bundle --minify --preserve-symlinks --target=es2022 --log-level=warning
  printf ')asset"; }\n'
}

echo '#include "profiler/viewer/assets.h"'
define PageScript "$1"
define PageStyle "$2"
