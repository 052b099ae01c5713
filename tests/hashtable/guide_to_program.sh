#!/usr/bin/env bash
# Prints a program that runs every C++ example of a Markdown page.
set -euo pipefail

printf '#undef NDEBUG\n#include <cassert>\n'
# shellcheck disable=SC2016  # The backticks are Markdown's.
sed -n '/^```cpp$/,/^```$/{/^```/!p}' "$1"
echo 'int main() {'
grep -oP '^void \K\w+\(\)' "$1" | sed 's/$/;/'
echo '}'
